"""What people mean by "on" and "in", given the chain of edges from a thing up to a place."""

from collections.abc import Sequence

from scenemem.adapters.questions.lexicon import has_trait, is_kind

HOLDING = frozenset({"on", "in", "holds", "hangs", "attached", "part"})

_DIRECT = {"hangs": ("hangs", "attached"), "attached": ("hangs", "attached", "part"), "part": ("part",)}


def is_held(relation: str, families: Sequence[str], chain: Sequence[str], *, named: bool) -> bool:
    """`chain` has the categories from the thing to the place, and `families` those of the edges between them.

    A drawer is in its desk for whoever has `named` it, but it is not among what is in the desk.
    """
    if relation in _DIRECT:
        return len(families) == 1 and families[0] in _DIRECT[relation]
    steps = list(families)
    while steps and steps[-1] == "part":  # an egg in a drawer of the dresser is in the dresser
        steps.pop()
    if not steps:
        return named
    if is_kind(chain[len(steps)], "sink") and not is_kind(chain[-1], "sink"):
        return False  # what is in the sink is not in the counter around it
    if relation == "holds" and has_trait(chain[-1], "closable") and not has_trait(chain[-1], "keeps_on_top"):
        relation = "in"  # what is on the fridge is not among its contents
    either = has_trait(chain[-1], "in_or_on")
    if steps[-1] == "inside":
        return relation != "on" or either
    if steps[-1] != "on":
        return relation != "in" and len(steps) == 1
    return (relation != "in" or either) and _shows_through(steps, chain)


def _shows_through(steps: Sequence[str], chain: Sequence[str]) -> bool:
    """An apple in a bowl is on the bowl's table.

    One in the microwave is not on the counter, nor is any on the floor.
    """
    if len(steps) > 1 and has_trait(chain[-1], "ground") and not has_trait(chain[1], "ground"):
        return False
    return not any(
        step in ("part", "attached")
        or is_kind(holder, "furniture")
        or is_kind(holder, "sink")
        or (step == "inside" and has_trait(holder, "closable"))
        for step, holder in zip(steps[:-1], chain[1:], strict=False)
    )
