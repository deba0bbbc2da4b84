"""Sentences from the templates in data/phrases.toml: plain commands, and text that is none."""

import random
import re
from collections import Counter
from collections.abc import Sequence

from scenemem.adapters.alfred import tasks
from scenemem.adapters.alfred.dataset import Example
from scenemem.adapters.alfred.names import names_of, phrases
from scenemem.adapters.alfred.tasks import Arguments
from scenemem.adapters.alfred.tokens import words_of
from scenemem.adapters.questions.lexicon import dictionary
from scenemem.adapters.questions.words import items, plural

FOREIGN_USES = 4  # a noun that people used less often than this, in all goals, names none of the classes
STRANGE_WORD = "qqq"  # stands for any word that the parser has not met


class Writer:
    def __init__(self, examples: Sequence[Example], rng: random.Random) -> None:
        self.rng = rng
        uses = Counter(word for example in examples for word in words_of(example.goal))
        own = {word for name in tasks.CLASSES for each in names_of(name) for word in each.split()}
        heads = {name: name.split()[-1] for name in dictionary().names}
        self._foreign = [n for n, head in heads.items() if uses[head] < FOREIGN_USES and head not in own]
        self._noise = sorted(uses)
        self._choices = {key: items(line) for key, line in phrases()["choices"].items()}
        self._choices["chat"] = items(phrases()["others"]["chat"])

    def command(self) -> Example:
        arguments = self._arguments()
        return Example(self._filled(phrases()["commands"][arguments.task_type], arguments), arguments)

    def other(self) -> Example:
        arguments = self._arguments()._replace(receptacle=self.rng.choice(tasks.RECEPTACLES), toggle="lamp")
        texts = [self._filled(phrases()["others"]["sentences"], arguments) for _ in range(3)]
        return Example(texts[0], None, tuple(texts[1:]) if self.rng.random() < 0.1 else ())

    def _arguments(self) -> Arguments:
        pick = self.rng.choice
        task = pick(tasks.TASKS)
        target = pick(tasks.TARGETS)
        return Arguments(
            task,
            target,
            None if task == tasks.LOOK else pick(tasks.RECEPTACLES),
            pick([c for c in tasks.CONTAINERS if c != target]) if task == tasks.STACK else None,
            pick(tasks.LAMPS) if task == tasks.LOOK else None,
            target in tasks.SLICEABLE and self.rng.random() < 0.4,
        )

    def _filled(self, templates: Sequence[str], arguments: Arguments) -> str:
        template = ("{polite} " if self.rng.random() < 0.15 else "") + self.rng.choice(templates)
        return re.sub(r"{(\w+)}", lambda found: self._phrase(found[1], arguments), template)

    def _phrase(self, key: str, arguments: Arguments) -> str:
        rng = self.rng
        if key in self._choices:
            return rng.choice(self._choices[key])
        if key == "noise":
            return " ".join(
                rng.choice([STRANGE_WORD, rng.choice(self._noise)]) for _ in range(rng.randint(1, 7))
            )
        noun = self._noun(key, arguments)
        if key == "targets":
            return f"{rng.choice(self._choices['two'])} {plural(noun)}"
        if key.startswith("treated"):
            noun = f"{rng.choice(items(phrases()['treated'].get(arguments.task_type, 'clean, hot')))} {noun}"
        if key in ("target", "treated", "place") and rng.random() < 0.2:
            noun += f" {rng.choice(self._choices['beside'])} the {self._noun('thing', arguments)}"
        return f"{rng.choice(['the', 'the', 'the', 'a', 'a', 'my'])} {noun}"

    def _noun(self, key: str, arguments: Arguments) -> str:
        rng = self.rng
        foreign = rng.choice([rng.choice(self._foreign), rng.choice(self._foreign), STRANGE_WORD])
        if key.endswith("foreign") or (key == "thing" and rng.random() < 0.3):
            return foreign
        given = {"place": arguments.receptacle, "container": arguments.container, "lamp": arguments.toggle}
        given |= {"other": rng.choice(tasks.RECEPTACLES), "thing": rng.choice(tasks.CLASSES)}
        name = given.get(key) or arguments.target
        noun = rng.choice([name, rng.choice(names_of(name))])
        if key not in given and arguments.sliced:
            return rng.choice([f"sliced {name}", f"slice of {name}", f"{name} slice"])
        return f"{STRANGE_WORD} {noun}" if rng.random() < 0.05 else noun
