"""What both networks are built from, and their loss."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F


def as_batch(array: np.ndarray | Tensor, network: nn.Module) -> Tensor:
    """(batch, planes, height, width) on the network's device, in the layout that is fastest."""
    device = next(network.parameters()).device
    return torch.as_tensor(array).to(device).contiguous(memory_format=torch.channels_last)


def convolution(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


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
