"""The appearance network: a picture in, the log-odds of "an object" out."""

import numpy as np
import timm
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from jsal_core.networks import network_input

from .data import Data
from .layers import as_batch, convolution, doubled, segmentation_loss
from .stills import Mixture, still

ENCODER = "mobilenetv3_large_100.ra_in1k"

# Input sizes, and how often each is trained on. Most steps are near the default size.
_SIZES = {
    (96, 96): 0.05, (128, 96): 0.09, (128, 128): 0.14, (160, 96): 0.06, (128, 160): 0.08,
    (160, 160): 0.12, (192, 128): 0.12, (224, 128): 0.10, (192, 160): 0.10, (160, 192): 0.07,
    (256, 192): 0.04, (256, 256): 0.015, (384, 224): 0.015,
}  # fmt: skip
_BATCH = 20


class AppearanceNetwork(nn.Module):
    """MobileNetV3-large under a top-down decoder. Sides must be multiples of 32."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.encoder = timm.create_model(
            ENCODER, pretrained=pretrained, features_only=True, out_indices=(1, 2, 3, 4)
        )
        # The first layers and the depthwise filters keep their ImageNet values. They are few
        # weights, but on a CPU their gradients take longer than all the rest of a step.
        for layer in (
            self.encoder.conv_stem,
            self.encoder.bn1,
            *self.encoder.blocks[0],
            self.encoder.blocks[1][0],
        ):
            layer.requires_grad_(False)
        for layer in self.encoder.modules():
            if isinstance(layer, nn.Conv2d) and layer.groups > 1:
                layer.requires_grad_(False)
        self.top = convolution(960, 96, 1)
        self.context = nn.Sequential(nn.Conv2d(960, 96, 1), nn.ReLU(), nn.Conv2d(96, 96, 1))
        self.decode32 = convolution(96, 64)
        self.skip16, self.decode16 = convolution(112, 64, 1), convolution(64, 48)
        self.skip8, self.decode8 = convolution(40, 48, 1), convolution(48, 24)
        self.skip4, self.decode4 = convolution(24, 24, 1), convolution(24, 16)
        self.head = nn.Conv2d(16, 4, 1)  # 2×2 outputs for each cell
        self.coarse_head = nn.Conv2d(48, 1, 1)  # for the loss only

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From `network_input`: log-odds at stride 2, and features at strides 8 and 16."""
        at4, at8, at16, at32 = self.encoder(rgb)
        context = self.context(at32.mean((2, 3), keepdim=True))
        at32 = self.decode32(F.relu(self.top(at32) + context))
        decoded16 = self.decode16(doubled(at32) + self.skip16(at16))
        decoded8 = self.decode8(doubled(decoded16) + self.skip8(at8))
        at4 = self.decode4(doubled(decoded8) + self.skip4(at4))
        features = torch.cat((decoded8, at8), 1), torch.cat((decoded16, at16), 1)
        return F.pixel_shuffle(self.head(at4), 2), *features


def appearance_loss(
    network: AppearanceNetwork, data: Data, mixture: Mixture, step: int, rng: Generator
) -> Tensor:
    """The loss on one new batch."""
    size = list(_SIZES)[rng.choice(len(_SIZES), p=list(_SIZES.values()))]
    images, masks = zip(*(still(rng, data, size, mixture) for _ in range(_BATCH)), strict=True)
    log_odds, _, at16 = network(as_batch(network_input(images), network))
    truth = as_batch(np.stack(masks)[:, None], network) / 255
    fine = segmentation_loss(log_odds, F.avg_pool2d(truth, 2))
    coarse = network.coarse_head(at16[:, : network.coarse_head.in_channels]).float()
    return fine + 0.4 * F.binary_cross_entropy_with_logits(coarse, F.avg_pool2d(truth, 16))
