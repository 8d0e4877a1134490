"""Things that stand out but are not objects: side bars, captions, logos, lamps and weather."""

from string import ascii_letters, digits
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from .augmentation import Size, add_noise, log_uniform, pick
from .data import Sample
from .drawing import colour, smooth_noise

_CHARACTERS = ascii_letters + digits + " " * 12


class Bars(NamedTuple):
    """Bars on two opposite sides of the picture."""

    inside: tuple[slice, slice]
    size: Size  # of what is inside
    fill: np.ndarray | None  # a colour, or None for a blurred copy of the picture

    @classmethod
    def random(cls, rng: Generator, size: Size) -> Bars:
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
    def random(cls, rng: Generator, size: Size) -> Caption:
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
        small = cv2.resize(strip, (width * (1 + is_ticker), height), interpolation=cv2.INTER_AREA)
        margin = int(size[1] * rng.uniform(0, 0.06))
        x = 0 if is_ticker else pick(rng, (margin, size[0] - width - margin))
        y = margin if rng.random() < (0.2 if is_ticker else 0.6) else size[1] - height - margin
        return cls(small, x, y, width, size[0] * rng.uniform(0.002, 0.015) * is_ticker)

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


class Weather:
    """Changes over a clip that move nothing: a cloud's shadow, flicker, rain and infrared."""

    def __init__(self, rng: Generator, size: Size, frames: int) -> None:
        self._size = size
        y, x = np.indices(size[::-1], np.float32)[..., None] / size[1]
        heading = rng.uniform(0, 2 * np.pi)
        self._along = np.float32(np.cos(heading)) * (x - x.mean()) + np.float32(np.sin(heading)) * (
            y - 0.5
        )
        self._along += 0.1 * rng.random() * smooth_noise(rng, size, size[1] / 3)
        self._fronts = (np.arange(frames) - rng.uniform(0, frames)) * log_uniform(rng, 0.01, 0.2)
        self._shadow = rng.uniform(0.2, 0.6) * (rng.random() < 0.16)
        self._softness = log_uniform(rng, 0.02, 0.25) * pick(rng, (-1, 1))
        self._flicker = rng.uniform(0.02, 0.2) * (rng.random() < 0.08)
        self._bands = y * rng.uniform(3, 30) * (rng.random() < 0.5)
        self._drops = int(log_uniform(rng, 10, 400)) * (rng.random() < 0.1)
        self._fall = np.array((rng.normal(0, 0.25), 1)) * log_uniform(rng, 1, 16)
        self._night = rng.integers(1, frames) if rng.random() < 0.07 else frames
        self._lamp = np.exp(-rng.uniform(0, 2) * ((x - x.mean()) ** 2 + (y - 0.5) ** 2))
        self._lamp *= rng.uniform(0.5, 1.2)
        self._infrared = rng.dirichlet((3, 3, 3))[None]

    def over(self, rng: Generator, image: np.ndarray, frame: int) -> np.ndarray:
        light = np.ones_like(self._along)
        if self._shadow:
            light -= (
                self._shadow
                / 2
                * (1 + np.tanh((self._along - self._fronts[frame]) / self._softness))
            )
        if self._flicker:
            light *= 1 + self._flicker * np.sin(self._bands + rng.uniform(0, 2 * np.pi))
        if frame >= self._night:
            light *= self._lamp
            image = cv2.merge([add_noise(rng, cv2.transform(image, self._infrared), 3)] * 3)
        image = cv2.multiply(image, cv2.merge([light] * 3), dtype=cv2.CV_8U)
        if self._drops:
            alpha, starts = (
                np.zeros(self._size[::-1], np.uint8),
                rng.random((self._drops, 2)) * self._size,
            )
            streaks = np.stack((starts, starts + self._fall), axis=1).astype(np.int32)
            cv2.polylines(alpha, list(streaks), False, (rng.uniform(50, 150),), 1, cv2.LINE_AA)
            blend(image, np.full_like(image, 230), alpha)
        return image
