"""From a saliency map to its regions."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..imaging.arrays import Bytes, Floats, Mask, Size, size_of
from ..imaging.resizing import limited, resized
from ..runtime.kernels import kernel
from ..settings import Settings

Edges = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the picture
Labels = NDArray[Any]  # int32 (height, width)

_MOST_REGIONS = 8
_LONGEST_SIDE = 160  # a larger map is shrunk for labelling; its edges are sub-pixel all the same
_FAINTEST_CUT = 24  # Otsu's level never goes lower, so that a nearly empty map has no region
_LIKELY = 80  # the automatic cut of a map of probabilities, whose levels mean the same everywhere


class Region(NamedTuple):
    """One or more connected parts of the map above the cut."""

    mass: float  # summed saliency times presence, as a share of an all-white map's
    area: float  # as a share of the map's
    edges: Edges
    labels: tuple[int, ...]

    @property
    def score(self) -> float:
        """Mean saliency times presence, 0..1."""
        return min(self.mass / self.area, 1.0)

    def joined(self, other: "Region") -> "Region":
        ours, theirs = self.edges, other.edges
        left, top = min(ours[0], theirs[0]), min(ours[1], theirs[1])
        edges = left, top, max(ours[2], theirs[2]), max(ours[3], theirs[3])
        return Region(
            self.mass + other.mass, self.area + other.area, edges, self.labels + other.labels
        )


class Segmentation(NamedTuple):
    """A map, the level at which it is cut, and what lies above that."""

    saliency: Bytes
    level: int
    labels: Labels  # no larger than the map; 0 is the background
    regions: list[Region]  # heaviest first

    def mask(self, labels: tuple[int, ...], size: Size) -> Mask:
        """The pixels of the regions with these labels, at any (width, height)."""
        pixels = np.isin(self.labels, labels)
        # Cutting after enlarging gives a smooth outline; the rim keeps the slope it is cut on.
        with_rim = cv2.dilate(pixels.view(np.uint8), np.ones((3, 3), np.uint8))
        alone = self.saliency * resized(with_rim, size_of(self.saliency))
        return resized(alone, size) > self.level


def segment(saliency: Bytes, settings: Settings, presence: float | None = None) -> Segmentation:
    """Cut the map at `settings.threshold`, or else automatically, and measure its regions.

    `presence`, in 0..1, comes with a map of probabilities: the belief that it shows anything.
    """
    small = resized(saliency, limited(size_of(saliency), _LONGEST_SIDE))
    level = _level(small, settings.threshold, is_relative=presence is None)
    belief = 1.0 if presence is None else presence
    above = cv2.threshold(small, level, 1, cv2.THRESH_BINARY)[1]
    count, labels = cv2.connectedComponents(above)
    measures = _measure(small, labels, count, level).tolist()
    regions = [
        Region(mass * belief, area, (left, top, right, bottom), (label,))
        for label, (mass, area, left, top, right, bottom) in enumerate(measures)
        if area >= settings.min_area and label and belief >= 0.5
    ]
    regions.sort(reverse=True)
    return Segmentation(saliency, level, labels, regions[:_MOST_REGIONS])


def overlap(first: Edges, second: Edges, margin: float) -> tuple[float, float]:
    """The intersection of two boxes, each grown by `margin` all round, as a share of their union
    and as a share of the first."""
    left, top, right, bottom = first
    grown = 2 * margin
    if left > second[2] + grown or right < second[0] - grown:
        return 0.0, 0.0
    across = min(right, second[2]) - max(left, second[0]) + grown
    shared = across * max(min(bottom, second[3]) - max(top, second[1]) + grown, 0.0)
    own = (right - left + grown) * (bottom - top + grown)
    other = (second[2] - second[0] + grown) * (second[3] - second[1] + grown)
    return shared / (own + other - shared), shared / own


def _level(saliency: Bytes, threshold: float | None, is_relative: bool) -> int:
    if threshold is not None:
        return int(threshold * 255)
    if is_relative:
        return max(int(cv2.threshold(saliency, 0, 1, cv2.THRESH_OTSU)[0]), _FAINTEST_CUT)
    return _LIKELY


@kernel
def _reach(inside: np.int64, outside: np.int64, level: int) -> float:
    """How far past a pixel's centre, towards its neighbour's, the map falls to the cut."""
    return float((inside - level - 0.5) / (inside - outside))


@kernel
def _measure(saliency: Bytes, labels: Labels, count: int, level: int) -> Floats:
    """For each label: mass, area, left, top, right and bottom, all as shares of the map."""
    height, width = saliency.shape
    measures = np.zeros((count, 6))
    measures[:, 2:4] = width + height
    for y in range(height):
        for x in range(width):
            label = labels[y, x]
            if label == 0:
                continue
            value = np.int64(saliency[y, x])
            measures[label, 0] += value
            measures[label, 1] += 1
            if x == 0 or labels[y, x - 1] == 0:
                reach = _reach(value, np.int64(saliency[y, x - 1]), level) if x else 0.5
                measures[label, 2] = min(measures[label, 2], x + 0.5 - reach)
            if y == 0 or labels[y - 1, x] == 0:
                reach = _reach(value, np.int64(saliency[y - 1, x]), level) if y else 0.5
                measures[label, 3] = min(measures[label, 3], y + 0.5 - reach)
            if x + 1 == width or labels[y, x + 1] == 0:
                reach = _reach(value, np.int64(saliency[y, x + 1]), level) if x + 1 < width else 0.5
                measures[label, 4] = max(measures[label, 4], x + 0.5 + reach)
            if y + 1 == height or labels[y + 1, x] == 0:
                reach = (
                    _reach(value, np.int64(saliency[y + 1, x]), level) if y + 1 < height else 0.5
                )
                measures[label, 5] = max(measures[label, 5], y + 0.5 + reach)
    wholes = (255 * width * height, width * height, width, height, width, height)
    for label in range(count):
        for column in range(6):
            measures[label, column] /= wholes[column]
    return measures
