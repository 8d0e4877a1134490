"""The close-up network: a crop and a prompt in; a mask, votes for boxes, and a score out."""

from copy import deepcopy
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from jsal_core.detection.prompts import PLANES

from .appearance import AppearanceNetwork
from .layers import convolution, doubled, fold_normalization


class Stem(nn.Module):
    """The appearance network's first layers, and a descriptor for matching cells."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        first = nn.Sequential(encoder.conv_stem, encoder.bn1, encoder.act1, encoder.blocks[0])
        self.encoder = nn.ModuleList((first, *encoder.blocks[1:4]))
        self.describe8, self.describe16 = convolution(3 + 24 + 40, 64, 1), convolution(80, 64, 1)
        self.describe = nn.Conv2d(64, 32, 1)

    def forward(self, rgb: Tensor) -> tuple[Tensor, ...]:
        """Features at strides 2, 4, 8 and 16, and descriptors at stride 8."""
        _, at2, at4, at8, at16 = accumulate(self.encoder, lambda x, layer: layer(x), initial=rgb)
        local = torch.cat((4 * F.avg_pool2d(rgb, 8), F.avg_pool2d(at4, 2), at8), 1)
        descriptors = self.describe(self.describe8(local) + doubled(self.describe16(at16)))
        return at2, at4, at8, at16, descriptors


class Head(nn.Module):
    """The prompt joins the deep layers of the appearance network's encoder, under a new decoder."""

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(encoder.blocks[4:6])
        self.prompt4 = convolution(len(PLANES), 16, stride=2)
        self.prompt8, self.mix8 = convolution(16, 24, stride=2), convolution(24 + 40 + 2, 48, 1)
        self.prompt16 = convolution(48, 64, stride=2)
        self.join16, self.join32 = nn.Conv2d(64, 80, 1), nn.Conv2d(64, 112, 1)
        for layer in (self.join16, self.join32):
            nn.init.normal_(layer.weight, std=0.02)
        self.top = convolution(160, 96, 1)
        self.context = nn.Sequential(nn.Conv2d(160, 96, 1), nn.ReLU(), nn.Conv2d(96, 96, 1))
        self.decode32 = convolution(96, 96)
        self.skip16 = convolution(112 + 64, 96, 1)
        self.decode16 = nn.Sequential(convolution(96, 80), convolution(80, 48))
        self.decode8 = nn.Sequential(convolution(48, 48), convolution(48, 32))
        self.skip4, self.skip2 = convolution(24 + 16, 32, 1), nn.Conv2d(16, 32, 2, 2, bias=False)
        nn.init.normal_(self.skip2.weight, std=0.01)
        self.decode4 = convolution(32, 24)
        # 2×2 outputs of the mask; four sides of the box, the seam and the vote's own IoU.
        self.head = nn.Conv2d(24, 4 + 6, 3, padding=1)
        self.person = nn.Conv2d(48, 1, 1)
        self.score = nn.Sequential(nn.Conv2d(96 + 48 + 32, 64, 1), nn.ReLU(), nn.Conv2d(64, 1, 1))

    def forward(
        self, at2: Tensor, at4: Tensor, at8: Tensor, at16: Tensor, prompt: Tensor, likeness: Tensor
    ) -> tuple[Tensor, ...]:
        """Log-odds of the mask at stride 2, votes at stride 4, and log-odds of the mask's IoU."""
        prompt4 = self.prompt4(prompt)
        prompt8 = self.mix8(torch.cat((self.prompt8(prompt4), at8, likeness), 1))
        prompt16 = self.prompt16(prompt8)
        at16 = self.encoder[0](at16 + self.join16(prompt16))
        at32 = self.encoder[1](at16 + self.join32(prompt16))
        at32 = self.decode32(F.relu(self.top(at32) + self.context(at32.mean((2, 3), keepdim=True))))
        at16 = self.decode16(doubled(at32) + self.skip16(torch.cat((at16, prompt16), 1)))
        at8 = self.decode8(doubled(at16) + prompt8)
        at4 = doubled(at8) + self.skip4(torch.cat((at4, prompt4), 1)) + self.skip2(at2)
        outputs = self.head(self.decode4(at4))
        pooled = torch.cat([level.mean((2, 3), keepdim=True) for level in (at32, at16, at8)], 1)
        person = F.interpolate(self.person(at16), scale_factor=4.0, mode="bilinear")
        votes = torch.cat((outputs[:, 4:], person), 1)
        return F.pixel_shuffle(outputs[:, :4], 2), votes, self.score(pooled)


class CloseUpNetwork(nn.Module):
    """In two parts, since a prompt's likeness planes are computed from the first part's output."""

    def __init__(self, appearance: AppearanceNetwork) -> None:
        super().__init__()
        encoder = fold_normalization(deepcopy(appearance.encoder))
        self.stem, self.head = Stem(encoder), Head(encoder)
