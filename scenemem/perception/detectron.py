"""Finding and loading Detectron2's configs and weights, with errors that name the cause."""

import difflib
import importlib
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from scenemem.model.errors import InputError, MissingExtra

# A model's folder, as Detectron2's own trainer names its files. The class names are our addition.
CONFIG_FILE, WEIGHTS_FILE, CLASSES_FILE = "config.yaml", "model_final.pth", "classes.txt"
DEFAULT_MODEL = "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x"
_YAML = (".yaml", ".yml")
# The zoo's folders, which a name may leave out for COCO's Mask R-CNNs.
_ZOO_NAME = re.compile(r"(COCO-\w+|LVISv[\d.]+-\w+|Cityscapes|Misc|PascalVOC-\w+)/.+|mask_rcnn_[RX]_[^/]+")


def detectron2(module: str) -> ModuleType:
    return with_detectron2(f"detectron2.{module}")


def with_detectron2(module: str) -> ModuleType:
    """Import a module that installing Detectron2 brings."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of its own use of pkg_resources
            return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(
            f"this needs Detectron2, which is not on PyPI: conda install -c conda-forge detectron2 ({error})"
        ) from error


def is_detectron(name: str) -> bool:
    """Whether `name` is a config file, a folder with one, or a name in the model zoo."""
    path = Path(name)
    if path.is_dir():
        return (path / CONFIG_FILE).is_file() and not (path / "config.json").is_file()
    return path.suffix.lower() in _YAML or _ZOO_NAME.fullmatch(name) is not None


def read_config(name: str, weights: str | os.PathLike[str] | None = None) -> tuple[Any, Path | None]:
    """The config, with `MODEL.WEIGHTS` set, and the folder of its file; None for one from the zoo."""
    # With this on, iopath prints a traceback of its own at the first file that it opens.
    detectron2("utils.file_io").PathManager.set_logging(False)
    path = Path(name).expanduser()
    if path.exists() or not _ZOO_NAME.fullmatch(name):
        file = path / CONFIG_FILE if path.is_dir() else path
        config, folder = _file_config(file), file.parent
        if weights is None and path.is_dir():
            weights = path / WEIGHTS_FILE
            if not weights.is_file():
                raise InputError(f"{path} has no {WEIGHTS_FILE}; if its training was stopped, run it again")
        elif weights is None and config.MODEL.WEIGHTS and (folder / config.MODEL.WEIGHTS).is_file():
            weights = folder / config.MODEL.WEIGHTS
    else:
        config, folder = _zoo_config(name, trained=weights is None), None
    if weights is not None:
        config.MODEL.WEIGHTS = os.path.expanduser(weights)  # noqa: PTH111 (Path would respell a URL)
    return config, folder


def build_model(config: Any, device: Any) -> Any:
    """With random weights."""
    config, modeling = config.clone(), detectron2("modeling")
    config.MODEL.DEVICE = str(device)
    with explaining("cannot build the config's model"):
        return modeling.build_model(config)


def load_weights(model: Any, weights: str) -> list[str]:
    """Returns the parameters that the file lacks or has in another shape. Detectron2 only logs them."""
    if "://" not in weights and not Path(weights).is_file():
        raise InputError(f"the weights file {weights} is missing")
    unloaded: list[str] = []
    checkpointer = detectron2("checkpoint").DetectionCheckpointer(model)
    checkpointer._log_incompatible_keys = lambda keys: unloaded.extend(keys.missing_keys)
    with explaining(f"cannot load the weights {weights}"):
        checkpointer.load(weights, checkpointables=[])
    return sorted(set(unloaded) & dict(model.named_parameters()).keys())


@contextmanager
def explaining(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # YAML, pickle, Torch and Detectron2's assertions share no base class
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(f"{what}: {cause}") from error


def _file_config(file: Path) -> Any:
    config = detectron2("config").get_cfg()
    if not file.is_file():
        raise InputError(f"the config file {file} is missing")
    with explaining(f"{file} is not a Detectron2 config"):
        config.merge_from_file(str(file), allow_unsafe=False)  # or its YAML could run code
    return config


def _zoo_config(name: str, *, trained: bool) -> Any:
    zoo, stem = detectron2("model_zoo"), name.removesuffix(".yaml")
    stem = stem if "/" in stem else f"COCO-InstanceSegmentation/{stem}"
    root = Path(zoo.get_config_file(""))
    known = [file.relative_to(root).with_suffix("").as_posix() for file in sorted(root.glob("*/*.yaml"))]
    if stem not in known:
        nearest = ", ".join(difflib.get_close_matches(stem, known, cutoff=0))
        raise InputError(f"{name!r} is neither a file nor in Detectron2's model zoo; the nearest: {nearest}")
    with explaining(f"cannot use {name!r}"):
        return zoo.get_config(f"{stem}.yaml", trained=trained)
