"""From a map to its regions, which for pixel and patch are the objects."""

from math import ceil, log2
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..box import Box, Edges, area_of, placed
from ..imaging.arrays import Bytes, Floats, Picture, size_of
from ..imaging.resizing import resized, scaled
from ..runtime.kernels import kernel
from ..settings import Settings
from .detection import HALF, Detection, Shape, appearance_of

Labels = NDArray[Any]  # int32 (height, width)

MOST_OBJECTS = 32
_LONGEST_SIDE = 256  # a larger map is halved for labelling; edges are still found to sub-pixel
_LOWEST_LEVEL = 24  # of the automatic threshold
_LEAST_PEAK = 128  # a map that is dimmer everywhere has no automatic region
_SLOPE = 2  # pixels around a region; thresholding after enlarging needs them for a smooth outline
_SQUARE = np.ones((3, 3), np.uint8)


class Region(NamedTuple):
    """A connected part of a map above the threshold."""

    mass: float  # summed saliency, as a fraction of an all-white map's
    area: float  # as a fraction of the map's
    edges: Edges
    label: int


def plain_detections(
    saliency: Bytes, picture: Picture, settings: Settings
) -> tuple[int, list[Detection]]:
    """The threshold as a level, and each region above it as an object."""
    halvings = max(ceil(log2(max(saliency.shape) / _LONGEST_SIDE)), 0)
    levels = resized(saliency, scaled(size_of(saliency), 0.5**halvings))
    level = level_of(settings.threshold, levels)
    labels, regions = regions_of(levels, level, settings.min_area)
    detections = []
    for region in regions[:MOST_OBJECTS]:
        shape, score = _shape(saliency, labels, region), min(region.mass / region.area, 1.0)
        appearance = appearance_of(picture, region.edges, shape)
        detections.append(Detection(region.edges, shape, region.area, score, appearance))
    return level, detections


def regions_of(levels: Bytes, level: int, least_area: float) -> tuple[Labels, list[Region]]:
    """The heaviest first."""
    count, labels = cv2.connectedComponents(cv2.threshold(levels, level, 1, cv2.THRESH_BINARY)[1])
    measures = _measure(levels, labels, count, level).tolist()[1:]
    regions = [
        Region(mass, area, (left, top, right, bottom), label)
        for label, (mass, area, left, top, right, bottom) in enumerate(measures, 1)
        if area >= least_area
    ]
    return labels, sorted(regions, reverse=True)[: 2 * MOST_OBJECTS]


def measured(shape: Shape, level: int) -> Region | None:
    """All of a shape that is above `level`, in fractions of its picture."""
    inside = (shape.levels > level).astype(np.int32)
    mass, area, *edges = _measure(shape.levels, inside, 2, level)[1].tolist()
    share = area_of(shape.window)
    return Region(mass * share, area * share, placed(edges, shape.window), 1) if area else None


def _shape(saliency: Bytes, labels: Labels, region: Region) -> Shape:
    """The map around the region, black except on it and its slope."""
    x, y, width, height = Box.from_fractions(region.edges, size_of(labels))
    reach = _SLOPE + 2
    near = Box(x - reach, y - reach, width + 2 * reach, height + 2 * reach).clipped(size_of(labels))
    assert near is not None
    own = (labels[near.rows_and_columns] == region.label).view(np.uint8)
    box = Box.from_fractions(near.fractions(size_of(labels)), size_of(saliency))
    pixels = resized(cv2.dilate(own, _SQUARE, iterations=_SLOPE), box[2:])
    return Shape(box.fractions(size_of(saliency)), saliency[box.rows_and_columns] * pixels)


def level_of(threshold: float | None, levels: Bytes | None = None) -> int:
    """The automatic one is chosen for `levels`. Without them it is that of a probability."""
    if threshold is not None:
        return int(threshold * 255)
    if levels is None:
        return HALF
    if levels.max() < _LEAST_PEAK:
        return _LEAST_PEAK
    return max(int(cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[0]), _LOWEST_LEVEL)


@kernel
def _reach(line: Bytes, at: int, step: int, level: int) -> float:
    """How far past a pixel's centre, towards its neighbour's, the map falls to the threshold."""
    if not 0 <= at + step < line.size:
        return 0.5
    return float((line[at] - level - 0.5) / (np.int64(line[at]) - np.int64(line[at + step])))


@kernel
def _measure(saliency: Bytes, labels: Labels, count: int, level: int) -> Floats:
    """For each label: mass, area, left, top, right and bottom, all as fractions of the map."""
    height, width = saliency.shape
    measures = np.zeros((count, 6))
    measures[:, 2:4] = width + height
    masses, areas = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for y in range(height):
        end = 0
        while end < width:  # a run of one label at a time
            start, label = end, labels[y, end]
            while end < width and labels[y, np.uint64(end)] == label:
                end += 1
            if label == 0:
                continue
            row, edges = saliency[y], measures[label, 2:]
            masses[label] += row[start:end].sum()
            areas[label] += end - start
            edges[0] = min(edges[0], start + 0.5 - _reach(row, start, -1, level))
            edges[2] = max(edges[2], end - 0.5 + _reach(row, end - 1, 1, level))
            if y <= edges[1] + 1:  # a lower row cannot raise the top
                for x in range(start, end):
                    if y == 0 or labels[y - 1, x] == 0:
                        edges[1] = min(edges[1], y + 0.5 - _reach(saliency[:, x], y, -1, level))
            for x in range(start, end):
                if y + 1 == height or labels[y + 1, np.uint64(x)] == 0:
                    edges[3] = max(edges[3], y + 0.5 + _reach(saliency[:, x], y, 1, level))
    wholes = (255 * width * height, width * height, width, height, width, height)
    for label in range(count):
        measures[label, 0], measures[label, 1] = masses[label], areas[label]
        for column in range(6):
            measures[label, column] /= wholes[column]
    return measures
