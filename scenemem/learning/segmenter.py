"""Training a Detectron2 Mask R-CNN on a COCO data set."""

import hashlib
import math
import os
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from scenemem.io.coco import read_coco
from scenemem.learning.files import replacing
from scenemem.learning.segmenter_data import Batches, class_names, fingerprint
from scenemem.learning.training import Checkpoint, seeded
from scenemem.model.errors import InputError
from scenemem.perception import detectron
from scenemem.perception.detectron import CLASSES_FILE, CONFIG_FILE, WEIGHTS_FILE, detectron2
from scenemem.perception.pretrained import pick_device

SMALL = "small"
SMALL_CONFIG = Path(__file__).with_name("segmenter_small.yaml")
CHECKPOINT_FILE = "checkpoint.pth"
SECONDS_A_CHECKPOINT = 30.0
RATE_FROM_NOTHING, RATE_FROM_WEIGHTS = 3e-3, 1e-4  # AdamW's; a high rate would wipe out what was learnt
WEIGHT_DECAY = 0.05
WARMUP_SHARE = 0.05  # of the steps
MAX_GRADIENT_NORM = 5.0


@dataclass(frozen=True, kw_only=True)
class SegmenterTraining:
    """What decides the weights.

    Args:
        model: where to start: a model-zoo name, a config file, a trained folder, or `small`.
        weights: in place of those that `model` names.
        learning_rate: AdamW's peak; by default 1e-4 from weights and 3e-3 from nothing.
        image_size: pixels on the shorter side, in training and in use; by default the config's.
    """

    model: str | os.PathLike[str] = detectron.DEFAULT_MODEL
    weights: str | os.PathLike[str] | None = None
    steps: int = 2000
    batch_size: int = 4
    learning_rate: float | None = None
    image_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for name, least in (("steps", 1), ("batch_size", 1), ("seed", 0), ("image_size", 32)):
            value = getattr(self, name)
            if not (isinstance(value, int) and value >= least) and (name, value) != ("image_size", None):
                raise InputError(f"{name} must be a whole number from {least} up, got {value!r}")
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise InputError(f"learning_rate must be above 0, got {self.learning_rate!r}")


def train_segmenter(
    data: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    settings: SegmenterTraining | None = None,
    *,
    device: str | None = None,
    workers: int = 0,
    on_step: Callable[[int, float], object] | None = None,
) -> list[str]:
    """Train into `folder`, which `load_segmenter` then takes. Returns the class names.

    The same call goes on from the folder's checkpoint, and trains no further once all the steps are done.

    Args:
        workers: processes that read images beside the training; a GPU needs a few.
        on_step: called with the steps done and the last one's loss.
    """
    settings, folder, coco = settings or SegmenterTraining(), Path(folder).expanduser(), read_coco(data)
    if (
        folder.exists()
        and not (folder / CHECKPOINT_FILE).is_file()
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise InputError(f"{folder} exists and holds no training to go on with; name a new folder")
    classes = class_names(coco)
    config = _config(settings, len(classes))
    run = _Run(config, settings, pick_device(device))
    recipe = _recipe(settings, config) | {"data": fingerprint(coco)}
    checkpoint = Checkpoint(folder / CHECKPOINT_FILE, recipe, model=run.model, optimizer=run.optimizer)
    done = checkpoint.resume()
    if done == 0:
        _load_start(run.model, config.MODEL.WEIGHTS)
        checkpoint.save(0)  # marks the folder as this run's
    _write_description(folder, config, classes)

    batches: Any = Batches(coco, config, settings.batch_size, settings.seed)
    left, last_saved = range(done, settings.steps), time.monotonic()
    loader = torch.utils.data.DataLoader(batches, None, sampler=left, num_workers=workers, collate_fn=list)
    for step, batch in zip(left, loader, strict=True):
        loss = run.learn(step, batch)
        if step + 1 == settings.steps or time.monotonic() - last_saved >= SECONDS_A_CHECKPOINT:
            checkpoint.save(step + 1)
            last_saved = time.monotonic()
        if on_step:
            on_step(step + 1, loss)
    with replacing(folder / WEIGHTS_FILE) as draft:
        torch.save({"model": run.model.state_dict()}, draft)
    return classes


class _Run:
    """A model and its optimiser."""

    def __init__(self, config: Any, settings: SegmenterTraining, device: torch.device) -> None:
        usual = RATE_FROM_WEIGHTS if config.MODEL.WEIGHTS else RATE_FROM_NOTHING
        self._settings, self._peak = settings, settings.learning_rate or usual
        seeded(settings.seed)
        self.model = detectron.build_model(config, device).train()
        self._learnt = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
        self.optimizer = torch.optim.AdamW(self._learnt, weight_decay=WEIGHT_DECAY, fused=True)

    def learn(self, step: int, batch: list[dict[str, Any]]) -> float:
        seeded(self._settings.seed, step)  # Detectron2 samples anchors and proposals at random
        try:
            loss = self._loss(batch)
        except FloatingPointError:
            raise InputError(
                f"training diverged at step {step + 1}; start in a new folder with a learning rate below "
                f"{self._peak:g}"
            ) from None
        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._learnt, MAX_GRADIENT_NORM)
        self.optimizer.param_groups[0]["lr"] = self._peak * _schedule(step, self._settings.steps)
        self.optimizer.step()
        return loss.item()

    def _loss(self, batch: list[dict[str, Any]]) -> Any:
        with detectron2("utils.events").EventStorage(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "torch.meshgrid")
            loss: Any = sum(self.model(batch).values())
        if not math.isfinite(loss.item()):
            raise FloatingPointError  # as Detectron2 does, where it notices
        return loss


def _schedule(step: int, steps: int) -> float:
    """A linear warm-up, then half a cosine."""
    return min(1, (step + 1) / (WARMUP_SHARE * steps)) * (1 + math.cos(math.pi * step / steps)) / 2


def _config(settings: SegmenterTraining, classes: int) -> Any:
    name = os.fspath(settings.model)
    config, _ = detectron.read_config(str(SMALL_CONFIG) if name == SMALL else name, settings.weights)
    if config.MODEL.META_ARCHITECTURE != "GeneralizedRCNN" or not config.MODEL.MASK_ON:
        raise InputError(f"{name!r} is not a Mask R-CNN")
    config.MODEL.ROI_HEADS.NUM_CLASSES = classes
    config.INPUT.MASK_FORMAT = "bitmask"
    config.DATASETS.TRAIN = config.DATASETS.TEST = ()  # or their class names could be taken for ours
    if (size := settings.image_size) is not None:
        config.INPUT.MIN_SIZE_TRAIN, config.INPUT.MIN_SIZE_TRAIN_SAMPLING = (size,), "choice"
        config.INPUT.MIN_SIZE_TEST = size
        config.INPUT.MAX_SIZE_TRAIN = config.INPUT.MAX_SIZE_TEST = 2 * size
    return config


def _load_start(model: Any, weights: str) -> None:
    """Heads may be new, since the classes are; a backbone that does not load means the wrong file."""
    unloaded = detectron.load_weights(model, weights) if weights else []
    if wrong := [name for name in unloaded if name.startswith("backbone.") and ".fpn_" not in name]:
        raise InputError(f"the weights {weights} do not fit the model: they have no {wrong[0]} of its shape")


def _recipe(settings: SegmenterTraining, config: Any) -> dict[str, Any]:
    """What must be the same for a run to go on. It holds no path, so that folders can move."""
    model = hashlib.sha256(_portable(config).encode()).hexdigest()
    return asdict(settings) | {"model": model, "weights": Path(config.MODEL.WEIGHTS).name}


def _portable(config: Any) -> str:
    config = config.clone()
    config.MODEL.WEIGHTS = WEIGHTS_FILE
    return config.dump()


def _write_description(folder: Path, config: Any, classes: list[str]) -> None:
    for name, text in ((CONFIG_FILE, _portable(config)), (CLASSES_FILE, "\n".join(classes) + "\n")):
        with replacing(folder / name) as draft:
            draft.write_text(text, encoding="utf-8")
