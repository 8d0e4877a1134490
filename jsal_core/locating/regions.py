"""From a saliency map to its regions."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..pictures import Bytes, Mask
from ..settings import Settings

Edges = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the picture
_MOST_REGIONS = 8


@dataclass(frozen=True)
class Region:
    """One connected part of the map above the cut."""

    edges: Edges
    mass: float  # summed saliency, as a share of an all-white map's
    score: float  # mean saliency, 0..1
    pixels: Mask  # at the map's size


def find_regions(saliency: Bytes, settings: Settings) -> tuple[int, list[Region]]:
    """The level at which the map is cut, and the regions above it, heaviest first."""
    if settings.threshold is None:
        level, above = cv2.threshold(saliency, 0, 1, cv2.THRESH_OTSU)
    else:
        level, above = cv2.threshold(saliency, settings.threshold * 255, 1, cv2.THRESH_BINARY)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(above)
    height, width = saliency.shape
    regions = []
    for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:_MOST_REGIONS]:
        x, y, across, down, area = stats[label].tolist()
        if area >= settings.min_area * saliency.size:
            pixels = labels == label
            score = cv2.mean(saliency, pixels.view(np.uint8))[0] / 255
            edges = (x / width, y / height, (x + across) / width, (y + down) / height)
            regions.append(Region(edges, score * area / saliency.size, score, pixels))
    return int(level), sorted(regions, key=lambda region: -region.mass)
