"""Recall against steps, as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from scenemem.learning.files import require_writable
from scenemem.model.errors import InputError, require

SUFFIXES = (".png", ".svg", ".pdf")


def check_plot(path: Path) -> None:
    """So that a long run fails at its start."""
    require("matplotlib", "plot")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"a plot's name must end in one of {', '.join(SUFFIXES)}, got {path.name}")
    require_writable(path)


def plot_recall(curves: Mapping[str, Sequence[float]], path: Path) -> None:
    figure = require("matplotlib.figure", "plot").Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    lines = [axes.plot(curve, "--" if name == "expert" else "-")[0] for name, curve in curves.items()]
    axes.set(xlabel="steps", ylabel="node recall", ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend(lines, [name.replace("$", r"\$") for name in curves], loc="lower right")
    figure.savefig(path, dpi=150)
