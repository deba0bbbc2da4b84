"""How many of other people's questions `ask` understands. Needs SCENEMEM_DATA.

python -m benchmarks.questions [--show accepted|refused]
"""

import argparse
import gzip
import json
import os
import random
import time
from collections import Counter
from pathlib import Path

from scenemem import NotUnderstood
from scenemem.adapters.questions import wording
from scenemem.adapters.questions.lexicon import lexicon_for
from scenemem.adapters.questions.parser import parse

SAMPLE = 100


def read_questions(folder: Path) -> dict[str, list[str]]:
    with gzip.open(folder / "openeqa.json.gz") as openeqa, gzip.open(folder / "sqa3d.json.gz") as sqa3d:
        return {"OpenEQA": [row["question"] for row in json.load(openeqa)], "SQA3D": json.load(sqa3d)}


def reading(text: str) -> tuple[bool, str]:
    """Whether it is understood with the built-in nouns alone, and how it was read or why not."""
    try:
        question = parse(text, lexicon_for(frozenset()), time.time())
    except NotUnderstood as error:
        return False, str(error).split(" You can ask")[0]
    return True, f"{question.kind}: {wording.definite(question.thing)} {wording.conditions(question.claims)}"


def coverage(show: str | None, seed: int) -> None:
    sets = read_questions(Path(os.environ["SCENEMEM_DATA"]) / "questions")
    readings = {text: reading(text) for texts in sets.values() for text in texts}
    for name, texts in sets.items():
        accepted = sum(readings[text][0] for text in texts)
        print(f"{name}: {accepted} of {len(texts)} accepted ({accepted / len(texts):.0%})")
    reasons = Counter(why.partition(": ")[2] or "other" for ok, why in readings.values() if not ok)
    print("distinct refusals:", dict(reasons.most_common(6)))
    if show:
        chosen = [text for text, (ok, _) in readings.items() if ok == (show == "accepted")]
        for text in random.Random(seed).sample(chosen, SAMPLE):
            print(f"{text}  ->  {readings[text][1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--show", choices=["accepted", "refused"], help=f"print a sample of {SAMPLE}")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    coverage(arguments.show, arguments.seed)


if __name__ == "__main__":
    main()
