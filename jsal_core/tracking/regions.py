"""From a saliency map to its regions."""

from math import ceil, log2
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..imaging.arrays import Bytes, Floats, Mask, Size, size_of
from ..imaging.resizing import resized, scaled
from ..methods.interface import SaliencyMap
from ..runtime.kernels import kernel
from ..settings import Settings

Edges = tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the picture
Labels = NDArray[Any]  # int32 (height, width)

_MOST_REGIONS = 8
_LONGEST_SIDE = 256  # a larger map is halved for labelling; edges are still found to sub-pixel
_LOWEST_LEVEL = 24  # of the automatic threshold
_LEAST_PEAK = 128  # a map that is dimmer everywhere has no automatic region
_GAP = 2  # pixels kept free around a mover
_SQUARE = np.ones((3, 3), np.uint8)


class Region(NamedTuple):
    """One or more connected parts of the map above the threshold."""

    mass: float  # summed saliency, as a fraction of an all-white map's
    area: float  # as a fraction of the map's
    edges: Edges
    labels: tuple[int, ...]
    has_moved: bool = False  # said of its main part
    has_moving_part: bool = False
    touches: frozenset[int] = frozenset()  # for a still region, the labels of movers beside it

    @property
    def score(self) -> float:
        """Mean saliency, 0..1."""
        return min(self.mass / self.area, 1.0)

    def joined(self, other: "Region") -> "Region":
        ours, theirs = self.edges, other.edges
        left, top = min(ours[0], theirs[0]), min(ours[1], theirs[1])
        edges = left, top, max(ours[2], theirs[2]), max(ours[3], theirs[3])
        mass, area = self.mass + other.mass, self.area + other.area
        touches, is_moving = (
            self.touches | other.touches,
            self.has_moving_part or other.has_moving_part,
        )
        return Region(
            mass, area, edges, self.labels + other.labels, self.has_moved, is_moving, touches
        )


class Segmentation(NamedTuple):
    """A map, its threshold, and the regions above that."""

    map: SaliencyMap
    level: int
    labels: Labels  # no larger than the map; 0 is the background
    mover_count: int  # labels from 1 to this are of things that have moved
    regions: list[Region]  # those that have moved first, and then the heaviest

    def levels(self, labels: tuple[int, ...], size: Size) -> Bytes:
        """The map at any (width, height), with only the regions that have these labels."""
        if not labels:
            return np.zeros(size[::-1], np.uint8)
        return self.map.resize(self._levels_of(labels), size)

    def only_moving(self, labels: tuple[int, ...]) -> "Segmentation":
        """With a map of just the movers and of these regions, some part of which has moved."""
        if (levels := self.map.movers) is None:
            return self
        if labels:
            levels = cv2.max(levels, self._levels_of(labels))
        return self._replace(map=self.map._replace(levels=levels))

    def _levels_of(self, labels: tuple[int, ...]) -> Bytes:
        """The map, black except at these regions and the slope around them."""
        pixels, levels = np.isin(self.labels, labels).view(np.uint8), self.map.levels
        if self.mover_count and self.map.is_camera_fixed:
            pixels = self._with_gaps(pixels, labels)
        elif self.map.movers is not None and max(labels) <= self.mover_count:
            levels = self.map.movers
        # Thresholding after enlarging gives a smooth outline, and needs that slope.
        return levels * resized(cv2.dilate(pixels, _SQUARE, iterations=_GAP), size_of(levels))

    def _with_gaps(self, pixels: Bytes, labels: tuple[int, ...]) -> Bytes:
        """`pixels`, and all above the threshold that adjoins them and is no other region's.

        Small moving specks, such as a blinking eye, would otherwise leave holes in a still face.
        """
        others = [
            label for region in self.regions for label in region.labels if label not in labels
        ]
        taken = cv2.dilate(
            np.isin(self.labels, others).view(np.uint8), _SQUARE, iterations=_GAP + 1
        )
        free: Mask = (resized(self.map.levels, size_of(pixels)) > self.level) > taken
        parts = cv2.connectedComponents(cv2.max(pixels, free.view(np.uint8)))[1]
        return np.isin(parts, np.unique(parts[pixels > 0])).view(np.uint8)


def segment(found: SaliencyMap, settings: Settings) -> Segmentation:
    """Threshold the map, and measure its regions. A mover and a still thing are never one."""
    halvings = max(ceil(log2(max(found.levels.shape) / _LONGEST_SIDE)), 0)
    size = scaled(size_of(found.levels), 0.5**halvings)
    levels = resized(found.levels, size)
    level = _level(levels, settings.threshold)
    movers = None if found.movers is None else resized(found.movers, size)
    if movers is None or movers.max() <= level:
        labels, regions = _label(levels, level, False, 0)
        mover_count = 0
    else:
        labels, regions = _label(movers, level, True, 0)
        mover_count = len(regions)
        # The two outlines of one object differ a little, which must not leave a still sliver.
        still = levels * (cv2.dilate(movers, _SQUARE, iterations=_GAP) <= level)
        if still.max() > level:
            opened = cv2.morphologyEx(still, cv2.MORPH_OPEN, _SQUARE)
            still_labels, still_regions = _label(opened, level, False, mover_count)
            if found.is_camera_fixed:
                still_regions = _with_neighbours(still_regions, still_labels, labels)
            labels, regions = labels + still_labels, regions + still_regions
    regions = [region for region in regions if region.area >= settings.min_area]
    regions.sort(key=lambda region: (region.has_moved, region.mass), reverse=True)
    return Segmentation(found, level, labels, mover_count, regions[:_MOST_REGIONS])


def overlap(first: Edges, second: Edges, margin: float) -> tuple[float, float]:
    """The intersection of two boxes, each grown by `margin` all round, as a fraction of their union
    and as a fraction of the first."""
    left, top, right, bottom = first
    grown = 2 * margin
    if left > second[2] + grown or right < second[0] - grown:
        return 0.0, 0.0
    across = min(right, second[2]) - max(left, second[0]) + grown
    shared = across * max(min(bottom, second[3]) - max(top, second[1]) + grown, 0.0)
    own = (right - left + grown) * (bottom - top + grown)
    other = (second[2] - second[0] + grown) * (second[3] - second[1] + grown)
    return shared / (own + other - shared), shared / own


def _level(levels: Bytes, threshold: float | None) -> int:
    if threshold is not None:
        return int(threshold * 255)
    if levels.max() < _LEAST_PEAK:
        return _LEAST_PEAK
    return max(int(cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0]), _LOWEST_LEVEL)


def _with_neighbours(regions: list[Region], labels: Labels, mover_labels: Labels) -> list[Region]:
    """The still `regions`, each with the movers that it touches.

    Before a fixed camera, a still region that touches a mover is often the rest of it, such as the
    body of someone who waves. Before a moving camera it is more often scenery that is passed.
    """
    near = cv2.dilate(mover_labels.astype(np.uint16), _SQUARE, iterations=_GAP + 2)
    beside = (near > 0) & (labels > 0)
    pairs = set(zip(labels[beside].tolist(), near[beside].tolist(), strict=True))
    return [
        region._replace(touches=frozenset(mover for own, mover in pairs if own in region.labels))
        for region in regions
    ]


def _label(levels: Bytes, level: int, has_moved: bool, taken: int) -> tuple[Labels, list[Region]]:
    """The connected parts above `level`, numbered from `taken` + 1."""
    count, labels = cv2.connectedComponents(cv2.threshold(levels, level, 1, cv2.THRESH_BINARY)[1])
    measures = _measure(levels, labels, count, level).tolist()[1:]
    regions = [
        Region(mass, area, (left, top, right, bottom), (label,), has_moved, has_moved)
        for label, (mass, area, left, top, right, bottom) in enumerate(measures, taken + 1)
    ]
    return (labels + taken) * (labels > 0) if taken else labels, regions


@kernel
def _reach(inside: np.int64, outside: np.int64, level: int) -> float:
    """How far past a pixel's centre, towards its neighbour's, the map falls to the threshold."""
    return float((inside - level - 0.5) / (inside - outside))


@kernel
def _measure(saliency: Bytes, labels: Labels, count: int, level: int) -> Floats:
    """For each label: mass, area, left, top, right and bottom, all as fractions of the map."""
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
