"""Running the close-up network on a window of a picture."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np

from ..box import Box, Edges
from ..imaging.arrays import Floats, Picture, Size, size_of
from ..imaging.resizing import shrunk
from ..imaging.smoother import Smoother
from ..networks import CLOSE_UP_HEAD, CLOSE_UP_STEM, network_input
from .detection import Shape
from .prompts import Prompt

VOTE_UNIT = 16  # pixels; the network gives the logarithm of a distance in these
STEEPNESS = 2.0  # of a shape, so that it shows one outline rather than a wide slope
_SMOOTHING = 100.0


class Answer(NamedTuple):
    log_odds: Floats  # of the mask, with a cell for every 2×2 pixels
    # These have a cell for every 4×4 pixels.
    boxes: Floats  # (4, height, width): its own object's edges, as fractions of the close-up
    seams: Floats  # the log-odds that two objects meet there
    trust: Floats  # the log-odds of its box's IoU
    person: Floats  # the log-odds that it is on a person
    score: float  # the mask's expected IoU

    def averaged(self, other: Answer) -> Answer:
        pairs: Iterable[tuple[Any, Any]] = zip(self, other, strict=True)
        return Answer(*((ours + theirs) / 2 for ours, theirs in pairs))


class Memory(NamedTuple):
    """How an object looked: the descriptors of cells on it and beside it, a row each."""

    on: Floats
    off: Floats

    def likeness(self, descriptors: Floats) -> Floats:
        """Two planes: each cell's greatest similarity to one on the object, and one off it."""
        cells = descriptors.reshape(len(descriptors), -1)
        planes = np.zeros((2, cells.shape[1]), np.float32)
        for plane, known in zip(planes, self, strict=True):
            if len(known):
                # Not `@`, which wakes BLAS's threads. They then spin on every other core.
                plane[:] = 3 * np.vecmat(known, cells).max(axis=0)
        return planes.reshape(2, *descriptors.shape[1:])


class CloseUp:
    """A window of a picture at the network's input size. It can be asked several things."""

    def __init__(self, picture: Picture, window: Edges, size: Size, mirrored: bool = False) -> None:
        self.window, self.size, self.grid = window, size, (size[0] // 2, size[1] // 2)
        self._picture = picture
        self.image = shrunk(picture, size, Box.from_fractions(window, size_of(picture)))
        image = cv2.flip(self.image, 1) if mirrored else self.image
        *self._features, descriptors = CLOSE_UP_STEM(network_input([image])[0])
        self.descriptors = descriptors / np.sqrt(np.square(descriptors).sum(axis=0) + 1e-12)
        self._mirrored = mirrored
        self._smoother: Smoother | None = None

    def ask(self, prompt: Prompt, memory: Memory | None = None) -> Answer:
        """Without a `memory`, cells are compared with those that the prompt's clicks are on."""
        likeness = (memory or self._clicked(prompt)).likeness(self.descriptors)
        step = -1 if self._mirrored else 1
        planes = prompt.planes(self.grid)[..., ::step]
        mask, votes, score = CLOSE_UP_HEAD(*self._features, planes, likeness)
        mask, votes = np.ascontiguousarray(mask[0, :, ::step]), votes[..., ::step]
        sides = votes[[2, 1, 0, 3] if self._mirrored else [0, 1, 2, 3]]
        distances = np.exp(np.clip(sides, -4, 4)) * _SIGNED_UNITS
        y, x = 4 * np.indices(votes.shape[1:], np.float32) + 2
        boxes = (np.array((x, y, x, y)) + distances) / np.array(self.size * 2, np.float32)[
            :, None, None
        ]
        return Answer(
            mask, boxes, votes[4], votes[5], votes[6], float(1 / (1 + np.exp(-score.item())))
        )

    def shape(self, log_odds: Floats) -> Shape:
        """A mask at the input's size, by the thesis's joint upsampling."""
        self._smoother = self._smoother or Smoother(self.image)
        large = self._smoother.upsample(np.clip(log_odds, -6, 6), _SMOOTHING)
        levels = cv2.convertScaleAbs(1 / (1 + np.exp(np.float32(-STEEPNESS) * large)), alpha=255)
        return Shape(self.window, levels, self._picture)

    def remember(self, mask: Floats) -> Memory:
        """`mask` is 0..1, over the window, at any size."""
        known = cv2.resize(mask, self.descriptors.shape[:0:-1], interpolation=cv2.INTER_AREA)
        return self._memory(known)

    def _clicked(self, prompt: Prompt) -> Memory:
        _, height, width = self.descriptors.shape
        known = np.full((height, width), 0.5)
        for x, y, is_on in prompt.clicks:
            known[min(int(y * height), height - 1), min(int(x * width), width - 1)] = is_on
        return self._memory(known)

    def _memory(self, known: Floats) -> Memory:
        return Memory(self.descriptors[:, known > 0.6].T, self.descriptors[:, known < 0.2].T)


_SIGNED_UNITS = VOTE_UNIT * np.array((-1, -1, 1, 1), np.float32)[:, None, None]
