"""The layout of the network's output, and of the table of all valid arguments.

The network gives a score to each value of each argument, all in one row. The table has three axes: a *form*
(task, container, toggle and sliced, which constrain each other), the target and the receptacle.
"""

from functools import cache
from itertools import accumulate

import numpy as np

from scenemem.adapters.alfred import tasks
from scenemem.adapters.alfred.tasks import VALUES, Arguments
from scenemem.model.arrays import Array

TASK, TARGET, RECEPTACLE, CONTAINER, TOGGLE, SLICED = range(len(VALUES))
# After the arguments comes one more score: that the text is no command.
WIDTHS = (*map(len, VALUES), 1)
STARTS = (0, *accumulate(WIDTHS))
REFUSAL = STARTS[-2]
COLUMN_VALUES = tuple(value for values in VALUES for value in values)
HEAD_OF_COLUMN = np.repeat(np.arange(len(WIDTHS)), WIDTHS)

FORMS = tuple(
    (task, container, toggle, sliced)
    for task in tasks.TASKS
    for container in (tasks.CONTAINERS if task == tasks.STACK else [None])
    for toggle in (tasks.LAMPS if task == tasks.LOOK else [None])
    for sliced in (False, True)
)
FORM_SLOTS = (TASK, CONTAINER, TOGGLE, SLICED)
FORM_COLUMNS = np.array(
    [
        [STARTS[s] + VALUES[s].index(value) for s, value in zip(FORM_SLOTS, form, strict=True)]
        for form in FORMS
    ]
)


def columns(slot: int) -> slice:
    return slice(STARTS[slot], STARTS[slot + 1])


def cell_of(arguments: Arguments) -> tuple[int, int, int]:
    task, target, receptacle, *rest = arguments
    return FORMS.index((task, *rest)), VALUES[TARGET].index(target), VALUES[RECEPTACLE].index(receptacle)


def arguments_at(form: int, target: int, receptacle: int) -> Arguments:
    task, container, toggle, sliced = FORMS[form]
    place = tasks.RECEPTACLES[receptacle - 1] if receptacle else None
    return Arguments(task, tasks.TARGETS[target], place, container, toggle, sliced)


@cache
def valid() -> Array:
    """For each cell. Only food is sliced, no mug goes in a mug, and only looking has no receptacle."""
    looks = np.array([form[0] == tasks.LOOK for form in FORMS])
    sliced = np.array([form[-1] for form in FORMS])
    targets = ~sliced[:, None] | np.isin(tasks.TARGETS, tasks.SLICEABLE)
    targets &= np.array([[form[1] != target for target in tasks.TARGETS] for form in FORMS])
    receptacles = looks[:, None] == (np.arange(WIDTHS[RECEPTACLE]) == 0)
    return targets[:, :, None] & receptacles[:, None, :]


def table(row: Array) -> Array:
    """The sum of the arguments' scores, for each cell."""
    forms = row[FORM_COLUMNS].sum(axis=1)
    return forms[:, None, None] + row[columns(TARGET), None] + row[columns(RECEPTACLE)]
