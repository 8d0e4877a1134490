"""The motion network: motion cues and memory in, the log-odds of "an object that has moved" out."""

from collections import deque
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from jsal_core.methods.fusion.appearance import Appearance
from jsal_core.methods.fusion.flow import optical_flow
from jsal_core.methods.fusion.motion import (
    PLANES,
    Memory,
    Motion,
    Update,
    measure_motion,
)
from jsal_core.networks import network_input

from .appearance import AppearanceNetwork
from .augmentation import Size, pick
from .clips import clip
from .data import Data
from .layers import as_batch, convolution, doubled, segmentation_loss
from .loop import SAVE_EVERY
from .video_data import read_videos

_SIZES = {(224, 128): 0.55, (192, 160): 0.25, (160, 96): 0.12, (288, 160): 0.08}
_BATCH = 16
_VIDEO_HEIGHT = 240
_CLIP_FRAMES = (12, 16, 20, 24, 36)
_REPLAYS = 4  # making a clip takes longer than training on it, so each is used again


class MotionNetwork(nn.Module):
    """A small U-Net on the grid, which also reads the appearance network's features."""

    def __init__(self) -> None:
        super().__init__()
        self.down4 = convolution(len(PLANES), 24, stride=2)
        self.down8, self.skip8 = convolution(24, 32, stride=2), convolution(64, 32, 1)
        self.mix8 = convolution(32, 32)
        self.down16, self.skip16 = convolution(32, 64, stride=2), convolution(160, 64, 1)
        self.mix16 = convolution(64, 64)
        self.down32 = convolution(64, 64, stride=2)
        self.context = nn.Sequential(nn.Conv2d(64, 64, 1), nn.ReLU(), nn.Conv2d(64, 64, 1))
        self.up32, self.up16 = convolution(64, 64), convolution(64, 32)
        self.up8, self.up4 = convolution(32, 24), convolution(24, 16)
        # For each of a cell's 2×2 outputs: an offset, and weights for two input maps.
        self.head = nn.Conv2d(16, 3 * 4, 1)

    def forward(self, planes: Tensor, features8: Tensor, features16: Tensor) -> Tensor:
        at4 = self.down4(planes)
        at8 = self.mix8(self.down8(at4) + self.skip8(features8))
        at16 = self.mix16(self.down16(at8) + self.skip16(features16))
        at32 = self.down32(at16)
        at32 = self.up32(at32 * self.context(at32.mean((2, 3), keepdim=True)).sigmoid())
        at16 = self.up16(doubled(at32) + at16)
        at8 = self.up8(doubled(at16) + at8)
        terms = F.pixel_shuffle(self.head(self.up4(doubled(at8) + at4)), 2).float()
        # The first two planes, appearance and the last movers, have the finest outlines.
        return 2 * terms[:, :1] + terms[:, 1:2] * planes[:, :1] + terms[:, 2:] * planes[:, 1:2]


class _KeyFrame(NamedTuple):
    """All of one frame that does not depend on the motion network."""

    colours: np.ndarray
    truth: np.ndarray
    appearance: Appearance
    motion: Motion | None


class _Playback:
    """One clip in progress."""

    def __init__(self, frames: list[_KeyFrame]) -> None:
        self.memory = Memory.first(frames[0].appearance.log_odds, frames[0].colours)
        self.remaining = deque(frames[1:])


class MotionBatches:
    """Plays clips side by side, a frame of each in a step.

    The network's own output becomes its memory, as at run time, so it learns to undo its mistakes.
    No gradient passes from one frame to the next. `dropout` applies to the appearance features.
    """

    def __init__(
        self,
        network: MotionNetwork,
        appearance: AppearanceNetwork,
        data: Data,
        filmed_fraction: float,
        dropout: float,
        held_out: bool = False,
    ) -> None:
        self._filmed_fraction, self._dropout = filmed_fraction, dropout
        self._network, self._appearance, self._data = network, appearance.eval(), data
        self._videos = read_videos(data.root, _VIDEO_HEIGHT, held_out)
        self._pools: dict[Size, list[list[_KeyFrame]]] = {size: [] for size in _SIZES}
        self._playing: dict[Size, list[_Playback]] = {size: [] for size in _SIZES}

    def loss(self, step: int, rng: Generator) -> Tensor:
        if step % SAVE_EVERY == 1:  # a checkpoint holds no clips, so a resumed run has none either
            for size in _SIZES:
                self._pools[size].clear()
                self._playing[size] = []
        size = list(_SIZES)[rng.choice(len(_SIZES), p=list(_SIZES.values()))]
        playing = [playback for playback in self._playing[size] if playback.remaining]
        playing += [_Playback(self._next_clip(rng, size)) for _ in range(_BATCH - len(playing))]
        self._playing[size] = playing
        frames = [playback.remaining.popleft() for playback in playing]
        updates = [
            Update(playback.memory, frame.motion, frame.appearance, frame.colours, 0.1)
            for playback, frame in zip(playing, frames, strict=True)
            if frame.motion  # as all but a clip's first have
        ]
        planes = np.stack([update.planes for update in updates])
        features = (
            np.stack(level) for level in zip(*(f.appearance.features for f in frames), strict=True)
        )
        dropped = (F.dropout2d(as_batch(level, self._network), self._dropout) for level in features)
        log_odds = self._network(as_batch(planes, self._network), *dropped)
        movers = log_odds.detach().cpu().numpy()[:, 0]
        for playback, update, found in zip(playing, updates, movers, strict=True):
            playback.memory = update.finish(found)
        truth = as_batch(np.stack([frame.truth for frame in frames])[:, None], self._network)
        return segmentation_loss(log_odds, truth / 255)

    def _next_clip(self, rng: Generator, size: Size) -> list[_KeyFrame]:
        pool = self._pools[size]
        if len(pool) > _BATCH and rng.random() > 1 / _REPLAYS:
            return pick(rng, pool)
        samples = clip(
            rng, self._data, self._videos, size, pick(rng, _CLIP_FRAMES), self._filmed_fraction
        )
        # As at run time, fast footage has a new appearance on only some of its key frames.
        interval = pick(rng, (1, 1, 2, 3))
        appearances = iter(self._appearances([sample.image for sample in samples[::interval]]))
        grid, frames = (size[0] // 2, size[1] // 2), list[_KeyFrame]()
        greys = [cv2.cvtColor(sample.image, cv2.COLOR_BGR2GRAY) for sample in samples]
        for index, (image, mask) in enumerate(samples):
            appearance = frames[-1].appearance if index % interval else next(appearances)
            motion = None
            if index:
                flow = optical_flow(greys[index - 1], greys[index])
                appearance = appearance.warped(flow.vectors) if index % interval else appearance
                motion = measure_motion(greys[index - 1], greys[index], flow, appearance.log_odds)
            frames.append(
                _KeyFrame(cv2.resize(image, grid), cv2.resize(mask, grid), appearance, motion)
            )
        pool.append(frames)
        return frames

    @torch.no_grad()
    def _appearances(self, images: list[np.ndarray]) -> list[Appearance]:
        outputs = self._appearance(as_batch(network_input(images), self._network))
        arrays = (output.float().contiguous().cpu().numpy() for output in outputs)
        return [Appearance.from_outputs(*outputs) for outputs in zip(images, *arrays, strict=True)]
