import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
NOT_RUN = {"ros2_node.py"}  # it needs ROS 2 and a robot
EXAMPLES = sorted(path for path in (ROOT / "examples").glob("*.py") if path.name not in NOT_RUN)
PRINTS = {"own_arrays.py": "book lying_on table"}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_runs_and_prints_its_result(example, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, example], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    if done.returncode and "MissingExtra" in done.stderr:
        pytest.skip(done.stderr.splitlines()[-1])
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()
    assert PRINTS.get(example.name, "") in done.stdout
