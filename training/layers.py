"""What the networks are built from, and their loss."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F


def as_batch(array: np.ndarray | Tensor, network: nn.Module) -> Tensor:
    """(batch, planes, height, width) on the network's device, in the layout that is fastest."""
    device = next(network.parameters()).device
    return (
        torch.as_tensor(array)
        .to(device, non_blocking=True)
        .contiguous(memory_format=torch.channels_last)
    )


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware computes in it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        is_fast = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_fast = bool(torch.cpu._is_avx512_bf16_supported())
    return torch.autocast(device.type, torch.bfloat16, enabled=is_fast)


def convolution(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def fold_normalization(encoder: nn.Module) -> nn.Module:
    """Merge each of a timm encoder's batch normalizations into the convolution before it."""
    for block in list(encoder.eval().modules()):
        for (name, layer), (next_name, norm) in pairwise(list(block.named_children())):
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                fused = nn.utils.fuse_conv_bn_eval(layer, norm)
                setattr(block, name, fused.requires_grad_(layer.weight.requires_grad))
                setattr(block, next_name, getattr(norm, "act", nn.Identity()))
    return encoder


def doubled(features: Tensor) -> Tensor:
    return F.interpolate(features, scale_factor=2.0, mode="bilinear")


def segmentation_loss(log_odds: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy plus soft IoU, for maps shaped (batch, maps, height, width)."""
    log_odds = log_odds.float()
    found = log_odds.sigmoid()
    shared = (found * truth).mean((2, 3))
    # The slack makes a few stray pixels in an empty picture a small error, not a total one.
    slack = 0.002 + 0.03 * (truth.amax((2, 3)) == 0)
    iou = (shared + slack) / ((found + truth).mean((2, 3)) - shared + slack)
    return F.binary_cross_entropy_with_logits(log_odds, truth) + 1 - iou.mean()


@torch.no_grad()
def restore_normalization(network: nn.Module, run: Callable[[], object]) -> None:
    """Give loaded normalizations the statistics that `run` shows, keeping the network's output.

    Without this, training would normalize by a batch's statistics and undo what was learnt.
    """
    seen: dict[Any, list[Tensor]] = {}

    def note(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        moments = [inputs[0].float().pow(power).mean((0, 2, 3)) for power in (1, 2)]
        seen.setdefault(layer, []).append(torch.stack(moments))

    layers = [layer for layer in network.eval().modules() if isinstance(layer, nn.BatchNorm2d)]
    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    run()
    for hook in hooks:
        hook.remove()
    for layer, moments in seen.items():
        mean, square = torch.stack(moments).mean(0)
        layer.running_mean.copy_(mean)
        layer.running_var.copy_((square - mean**2).clamp(min=0))
        layer.weight.copy_((layer.running_var + layer.eps).sqrt())
        layer.bias += mean
