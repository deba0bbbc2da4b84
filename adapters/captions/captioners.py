"""Image captioners: any callable, or a Transformers model."""

import os
from collections.abc import Callable

from scenemem.model.arrays import Array
from scenemem.model.errors import InputError, require
from scenemem.perception.pretrained import load_config, load_model, load_processor, pick_device

Captioner = Callable[[Array], str]

LONGEST_CAPTION = 40  # tokens; such models write one sentence of about fifteen


class PretrainedCaptioner:
    """A model that captions an image without a prompt, such as BLIP, GIT or a vision encoder-decoder."""

    def __init__(self, name: str, *, device: str | None = None) -> None:
        self._device = pick_device(device)
        load_config(name)  # for its clear error about a folder that holds no model
        self._model = load_model(name, "AutoModelForImageTextToText", self._device)
        self._images = load_processor(name, "AutoImageProcessor")
        self._tokenizer = load_processor(name, "AutoTokenizer")

    def __call__(self, image: Array) -> str:
        # A copy, since frames are read-only and torch warns of that.
        pixels = self._images(images=image.copy(), input_data_format="channels_last", return_tensors="pt")
        with require("torch", "vision").inference_mode():
            tokens = self._model.generate(
                pixel_values=pixels["pixel_values"].to(self._device),
                max_new_tokens=LONGEST_CAPTION,
                do_sample=False,
            )
        return self._tokenizer.decode(tokens[0], skip_special_tokens=True)


def as_captioner(captioner: Captioner | str | os.PathLike[str] | None) -> Captioner | None:
    if isinstance(captioner, str | os.PathLike):
        return PretrainedCaptioner(os.fspath(captioner))
    if captioner is not None and not callable(captioner):
        raise InputError(f"a captioner is a callable or a model's name, got {type(captioner).__name__}")
    return captioner
