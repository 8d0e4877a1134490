"""A close-up in the making: a part of a photograph, with cut-outs pasted over it."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from .augmentation import Size, log_uniform, pick
from .nuisances import blend
from .photos import Photo, Thing


@dataclass(eq=False)
class Figure:
    """One object on a canvas."""

    mask: np.ndarray  # uint8: what can be seen of it
    edges: np.ndarray  # left, top, right and bottom of all of it, hidden parts included
    is_person: bool | None = None  # None if that is not known


@dataclass
class Canvas:
    image: np.ndarray
    subjects: list[Figure] = field(default_factory=list)  # what the map or the prompt points at
    others: list[Figure] = field(default_factory=list)
    is_split: bool = True  # False if a figure may be several objects

    @property
    def size(self) -> Size:
        return self.image.shape[1], self.image.shape[0]

    def paste(self, rng: Generator, sprite: np.ndarray, edges: np.ndarray) -> Figure:
        """Draw a tight BGRA cut-out between these edges, in front of everything so far."""
        while edges[3] - edges[1] < len(sprite) / 2 and min(sprite.shape[:2]) > 3:
            sprite = cv2.resize(sprite, None, fx=0.5, fy=0.5)
        own = np.array(sprite.shape[1::-1])
        linear = np.diag((edges[2:] - edges[:2]) / own * (pick(rng, (-1, 1)), 1))
        shift = (edges[:2] + edges[2:] - 1) / 2 - linear @ (own - 1) / 2
        layer = cv2.warpAffine(sprite, np.column_stack((linear, shift)), self.size)
        return Figure(self.cover(layer), edges)

    def cover(self, layer: np.ndarray) -> np.ndarray:
        """Draw a BGRA layer of the canvas's size, and return its alpha."""
        alpha = cv2.extractChannel(layer, 3)
        # A cut-out's rim has some of its old background, which would give its outline away.
        inner = cv2.multiply(alpha, alpha, scale=1 / 255)
        blend(self.image, cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), inner)
        for figure in self.subjects + self.others:
            figure.mask = cv2.subtract(figure.mask, alpha)
        return alpha


def sprite_of(photo: Photo, thing: Thing) -> np.ndarray:
    """The thing's box as BGRA."""
    left, top, right, bottom = thing.edges.astype(int)
    return cv2.merge((photo.image[top:bottom, left:right], thing.mask[top:bottom, left:right]))


def window_around(rng: Generator, edges: np.ndarray, size: Size, margin: float) -> np.ndarray:
    """Edges of a window `margin` times as large as these, stretched little when shown at `size`."""
    sides = (edges[2:] - edges[:2]) * margin * np.exp(rng.normal(0, 0.06, 2))
    mismatch = sides[0] / sides[1] / (size[0] / size[1])
    excess = mismatch / np.clip(mismatch, 1 / (most := log_uniform(rng, 1, 1.5)), most)
    sides *= max(1 / excess, 1), max(excess, 1)
    centre = (edges[:2] + edges[2:]) / 2 + sides * rng.normal(0, 0.045, 2)
    return np.concatenate((centre - sides / 2, centre + sides / 2))


def photographed(
    rng: Generator,
    photo: Photo,
    subjects: list[Thing],
    others: list[Thing],
    window: np.ndarray,
    size: Size,
) -> Canvas:
    """The window's part of the photo, sometimes mirrored or slightly rotated."""
    full = np.array(photo.image.shape[1::-1])
    # A close-up ends where its picture does. Some go a little further, to have more with a margin.
    spare = full * rng.uniform(0, 0.12) * (rng.random() < 0.3)
    low, high = np.maximum(window[:2], -spare), np.minimum(window[2:], full + spare)
    sides = np.maximum(high - low, 8)
    mismatch = sides[0] / sides[1] / (size[0] / size[1])
    excess = mismatch / np.clip(mismatch, 1 / 1.5, 1.5)
    sides = np.minimum(sides * (max(1 / excess, 1), max(excess, 1)), full + 2 * spare)
    centre = np.clip((low + high) / 2, sides / 2 - spare, full + spare - sides / 2)
    angle = rng.normal(0, 0.12) * (rng.random() < 0.3)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = np.diag(size / sides * (pick(rng, (-1, 1)), 1)) @ rotation
    matrix = np.column_stack((linear, (np.array(size) - 1) / 2 - linear @ (centre - 0.5)))

    def figure(thing: Thing) -> Figure:
        mask = cv2.warpAffine(thing.mask, matrix, size, borderMode=cv2.BORDER_REPLICATE)
        x, y, width, height = cv2.boundingRect((mask > 127).view(np.uint8))
        edges = np.array((x, y, x + width, y + height), float)
        return Figure(mask, edges, thing.kind == "person" if photo.is_labelled else None)

    image = photo.image
    if (sides / size).min() > 1.6:
        image = cv2.blur(image, (3, 3)) if (sides / size).min() > 2.3 else _softened(image)
    image = cv2.warpAffine(image, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    is_split = photo.is_labelled or len(photo.objects) == 1
    return Canvas(image, [*map(figure, subjects)], [*map(figure, others)], is_split)


def _softened(image: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(image, (3, 3), 0.6)
