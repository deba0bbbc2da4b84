"""How many of other people's questions `ask` understands, and how long an answer takes.

python benchmarks/questions.py coverage [--show accepted|refused]    (needs SCENEMEM_DATA)
python benchmarks/questions.py time [--objects 100000] [--location URI]
"""

import argparse
import gzip
import json
import os
import random
import statistics
import tempfile
import time
import uuid
from collections import Counter
from pathlib import Path

from scenemem import NotUnderstood, SceneMemory
from scenemem.adapters import ask
from scenemem.adapters.questions import wording
from scenemem.adapters.questions.lexicon import lexicon_for
from scenemem.adapters.questions.parser import parse
from scenemem.cli.options import open_memory

SAMPLE = 100
REPEATS = 30
TIMED = (
    "How many mugs are there?",
    "Is there a mug on the table?",
    "Where is the mug?",
    "What is on the table?",
    "What is on the table next to the sofa?",
    "What is next to the sofa?",
)
# Straight into the graph, since fusing this many takes minutes and questions read nothing else.
FILL = """
UNWIND range($first, $last) AS n
CREATE (:Object:SceneMem {scene: $scene, id: 1000 + n, category: 'part ' + toString(n % 200), confidence: 1.0,
        x: 10.0 + n % 300, y: 1.0 * (n / 300), z: 0.1, size_x: 0.2, size_y: 0.2, size_z: 0.2, yaw: 0.0,
        grid_square: toString((10 + n % 300) / 8) + ' ' + toString(n / 300 / 8)})
"""
BATCH = 5000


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


def furnish(memory: SceneMemory, objects: int) -> None:
    memory.add("table", (0, 0, 0.35), (1.2, 0.8, 0.7))
    memory.add("sofa", (0, 1.2, 0.4), (2.0, 0.9, 0.8))
    for x in (-0.4, 0.0, 0.4):
        memory.add("mug", (x, 0, 0.75), (0.1, 0.1, 0.1))
    for first in range(5, objects, BATCH):
        memory.query(FILL, {"first": first, "last": min(first + BATCH, objects) - 1}, write=True)


def milliseconds(memory: SceneMemory, question: str) -> float:
    start = time.perf_counter()
    ask(memory, question)
    return 1000 * (time.perf_counter() - start)


def timings(location: str, objects: int) -> None:
    with open_memory(location, scene=f"benchmark-{uuid.uuid4().hex}") as memory:
        try:
            furnish(memory, objects)
            print(f"{milliseconds(memory, TIMED[0]):8.1f} ms  the first question")
            for question in TIMED:
                median = statistics.median(milliseconds(memory, question) for _ in range(REPEATS))
                print(f"{median:8.1f} ms  {question}")
        finally:
            if "://" in location:
                memory.clear()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["coverage", "time"])
    parser.add_argument("--show", choices=["accepted", "refused"], help=f"print a sample of {SAMPLE}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--objects", type=int, default=80)
    parser.add_argument("--location", help="a Neo4j URI; the default is a temporary folder")
    arguments = parser.parse_args()
    if arguments.measure == "coverage":
        coverage(arguments.show, arguments.seed)
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        timings(arguments.location or f"{folder}/timed.scenemem", arguments.objects)


if __name__ == "__main__":
    main()
