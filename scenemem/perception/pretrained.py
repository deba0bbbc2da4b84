"""Loading Transformers models: quietly, without running their code, and with errors that name the cause."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scenemem.model.errors import InputError, MissingExtra, require


def pick_device(device: str | None = None) -> Any:
    """CUDA if it is there, unless a device is named."""
    torch = require("torch", "vision")
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=device).device
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        raise InputError(f"device {device!r} cannot be used: {_first_line(error)}") from None


def load_config(name: str) -> Any:
    transformers = require("transformers", "vision")
    if Path(name).exists() and not (Path(name) / "config.json").is_file():
        raise InputError(f"{name!r} is not a model folder: it has no config.json")
    with _loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_model(name: str, auto_class: str, device: Any) -> Any:
    """The model in float32, ready for inference. `auto_class` names a class in Transformers."""
    transformers, torch = require("transformers", "vision"), require("torch", "vision")
    with _loading(name):
        model, report = getattr(transformers, auto_class).from_pretrained(
            name, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
    # Transformers fills in missing weights at random, and only logs it.
    if missing := sorted(set(report["missing_keys"]) & dict(model.named_parameters()).keys()):
        raise InputError(f"model {name!r} has no weights for {len(missing)} parameters, such as {missing[0]}")
    return model.to(device).eval()


def load_processor(name: str, auto_class: str) -> Any:
    transformers = require("transformers", "vision")
    with _loading(name):
        return getattr(transformers, auto_class).from_pretrained(name, trust_remote_code=False)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with _quiet():
            yield
    except ImportError as error:
        raise MissingExtra(f"model {name!r} needs a package that is missing: {_first_line(error)}") from error
    except Exception as error:  # the hub client, safetensors and Transformers share no base class
        hint = "" if Path(name).exists() else " (it is not a folder, so it was taken as a Hugging Face name)"
        raise InputError(f"cannot load model {name!r}{hint}: {_first_line(error)}") from error


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence load reports and progress bars, and then put the user's settings back."""
    logs = require("transformers.utils.logging", "vision")
    hub_logs = require("huggingface_hub.utils.logging", "vision")
    levels, bars = (logs.get_verbosity(), hub_logs.get_verbosity()), logs.is_progress_bar_enabled()
    with warnings.catch_warnings(action="ignore"):
        logs.set_verbosity(logs.CRITICAL)
        hub_logs.set_verbosity(logs.CRITICAL)
        logs.disable_progress_bar()
        try:
            yield
        finally:
            logs.set_verbosity(levels[0])
            hub_logs.set_verbosity(levels[1])
            if bars:
                logs.enable_progress_bar()


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
