"""Things that stand out but are not objects: side bars, captions, logos and lamps."""

from string import ascii_letters, digits
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from .augmentation import Size, pick
from .data import Sample
from .drawing import colour

_CHARACTERS = ascii_letters + digits + " " * 12


class Bars(NamedTuple):
    """Bars on two opposite sides of the picture."""

    inside: tuple[slice, slice]
    size: Size  # of what is inside
    fill: np.ndarray | None  # a colour, or None for a blurred copy of the picture

    @classmethod
    def random(cls, rng: Generator, size: Size) -> "Bars":
        width, height = size
        at_sides = rng.random() < (0.75 if width > height else 0.2)
        x = int(width * rng.uniform(0.08, 0.35)) if at_sides else 0
        y = 0 if at_sides else int(height * rng.uniform(0.06, 0.3))
        fill = pick(rng, (np.zeros(3), np.zeros(3), np.full(3, 255), colour(rng), None, None))
        return cls(np.s_[y : height - y, x : width - x], (width - 2 * x, height - 2 * y), fill)

    def around(self, sample: Sample, size: Size) -> Sample:
        image = np.empty((size[1], size[0], 3), np.uint8)
        if self.fill is None:
            tiny = cv2.resize(sample.image, (12, 12), interpolation=cv2.INTER_AREA)
            middle = tiny[3:9] if self.size[0] < size[0] else tiny[:, 3:9]
            image[:] = cv2.resize(middle, size, interpolation=cv2.INTER_CUBIC)
        else:
            image[:] = self.fill
        mask = np.zeros(image.shape[:2], np.uint8)
        image[self.inside], mask[self.inside] = sample
        return Sample(image, mask)


class Caption(NamedTuple):
    """A ticker along the top or bottom, or a clock or logo in a corner."""

    strip: np.ndarray  # BGRA; a ticker's is twice as wide as what is shown of it
    x: int
    y: int
    width: int
    speed: float  # pixels a frame

    @classmethod
    def random(cls, rng: Generator, size: Size) -> "Caption":
        is_ticker = rng.random() < 0.5
        height = max(5, int(size[1] * rng.uniform(0.05, 0.14)))
        width = size[0] if is_ticker else min(int(height * rng.uniform(1.5, 5)), size[0] // 3)
        # Drawn large and shrunk, as a real caption is.
        strip = np.zeros((32, 32 * width * (1 + is_ticker) // height, 4), np.uint8)
        paper = colour(rng)
        ink = np.where(paper.mean() < 140, 255, 0) * np.ones(3)
        if rng.random() < (0.85 if is_ticker else 0.5):
            strip[:] = (*paper, pick(rng, (255, 255, 170)))
        else:
            ink = pick(rng, (np.full(3, 255), paper))
            strip[..., :3] = ink
        alphabet = _CHARACTERS if is_ticker else pick(rng, (digits + "::", ascii_letters[26:]))
        text = "".join(alphabet[i] for i in rng.integers(len(alphabet), size=strip.shape[1] // 10))
        letters = np.zeros(strip.shape[:2], np.uint8)
        cv2.putText(letters, text, (3, 25), 0, rng.uniform(0.7, 1), (255,), int(rng.integers(1, 4)))
        strip[letters > 127] = (*ink, 255)
        strip = cv2.resize(strip, (width * (1 + is_ticker), height), interpolation=cv2.INTER_AREA)
        margin = int(size[1] * rng.uniform(0, 0.06))
        x = 0 if is_ticker else pick(rng, (margin, size[0] - width - margin))
        y = margin if rng.random() < (0.2 if is_ticker else 0.6) else size[1] - height - margin
        return cls(strip, x, y, width, size[0] * rng.uniform(0.002, 0.015) * is_ticker)

    def draw(self, sample: Sample, frame: int = 0) -> None:
        """Draw in place. A ticker hides the object behind it."""
        start = self.speed * frame % self.width
        shift = np.array([[1, 0, -start], [0, 1, 0]])
        shown = cv2.warpAffine(self.strip, shift, (self.width, len(self.strip)))
        where = np.s_[self.y : self.y + len(shown), self.x : self.x + self.width]
        blend(sample.image[where], shown[..., :3], shown[..., 3])
        if shown[..., 3].min() == 255:
            sample.mask[where] = 0


def lamp_gain(rng: Generator, size: Size) -> np.ndarray:
    """float32 (height, width, 3): how much brighter a lamp makes each pixel."""
    y, x = np.indices((24, 32), np.float32)
    distance = np.hypot(x - rng.uniform(0, 32), y - rng.uniform(0, 24)) / rng.uniform(3, 16)
    glow = rng.uniform(0.3, 1.5) * np.exp(-(distance**2))[..., None]
    return cv2.resize((1 + glow * (rng.uniform(0.5, 1), 0.9, 1)).astype(np.float32), size)


def blend(under: np.ndarray, over: np.ndarray, alpha: np.ndarray) -> None:
    """Lay `over` on `under`, in place, with a uint8 `alpha`."""
    weight = alpha.astype(np.float32) / 255
    under[:] = cv2.blendLinear(over, under, weight, 1 - weight)
