"""Makes a loaded model quicker, and changes its output by rounding alone."""

from itertools import pairwise
from typing import Any

from scenemem.model.errors import require

FROZEN_EPSILON = 1e-5  # Transformers' frozen batch norms have no attribute for it


def streamlined(model: Any) -> Any:
    """Only DETR's family with a ResNet: there, each norm is applied to the convolution listed before it."""
    torch = require("torch", "vision")
    backbone = getattr(model.config, "backbone_config", None)
    name = getattr(backbone, "backbone", None) or getattr(backbone, "model_type", "")
    if not (name == "resnet" or name.removeprefix("resnet").isdigit()):
        return model
    for parent in list(model.modules()):
        for (_, conv), (key, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, torch.nn.Conv2d) and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                conv.weight, conv.bias = torch.nn.utils.fuse_conv_bn_weights(
                    conv.weight,
                    conv.bias,
                    norm.running_mean,
                    norm.running_var,
                    FROZEN_EPSILON,
                    norm.weight,
                    norm.bias,
                )
                setattr(parent, key, torch.nn.Identity())
                if conv.weight.device.type == "cpu":  # whose convolutions would reorder every image
                    conv.to(memory_format=torch.channels_last)
    return model
