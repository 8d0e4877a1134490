"""Rectangles: of whole pixels, and as fractions of a picture."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

Edges = tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the picture
WHOLE: Edges = 0, 0, 1, 1


class Box(NamedTuple):
    """Whole pixels from the top left, so `image[y:y + height, x:x + width]` is the object."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def from_fractions(cls, edges: Edges, size: tuple[int, int]) -> Box:
        """The box for (left, top, right, bottom) in 0..1, clipped to `size` and never empty."""
        width, height = size
        x = min(max(round(edges[0] * width), 0), width - 1)
        y = min(max(round(edges[1] * height), 0), height - 1)
        right = min(max(round(edges[2] * width), x + 1), width)
        bottom = min(max(round(edges[3] * height), y + 1), height)
        return cls(x, y, right - x, bottom - y)

    @property
    def rows_and_columns(self) -> tuple[slice, slice]:
        """To index a picture with."""
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def fractions(self, size: tuple[int, int]) -> Edges:
        (x, y, width, height), (across, down) = self, size
        return x / across, y / down, (x + width) / across, (y + height) / down

    def contains(self, x: float, y: float) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    def moved(self, across: int, down: int) -> Box:
        return self._replace(x=self.x + across, y=self.y + down)

    def clipped(self, size: tuple[int, int]) -> Box | None:
        """The part inside a picture of this (width, height), if there is any."""
        x, y = max(self.x, 0), max(self.y, 0)
        right, bottom = min(self.x + self.width, size[0]), min(self.y + self.height, size[1])
        return Box(x, y, right - x, bottom - y) if right > x and bottom > y else None

    def iou(self, other: Box) -> float:
        """Intersection over union."""
        return iou(self.fractions((1, 1)), other.fractions((1, 1)))


def hull(boxes: Iterable[Edges]) -> Edges:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def placed(inner: Sequence[float], window: Edges) -> Edges:
    """Edges that are fractions of a window, as fractions of its picture."""
    x, y, width, height = window[0], window[1], window[2] - window[0], window[3] - window[1]
    return x + inner[0] * width, y + inner[1] * height, x + inner[2] * width, y + inner[3] * height


def area_of(edges: Edges) -> float:
    left, top, right, bottom = edges
    return (right - left) * (bottom - top)


def iou(first: Edges, second: Edges) -> float:
    """Intersection over union."""
    across = min(first[2], second[2]) - max(first[0], second[0])
    down = min(first[3], second[3]) - max(first[1], second[1])
    areas = area_of(first) + area_of(second)
    return across * down / (areas - across * down) if across > 0 and down > 0 else 0.0


def holds(outer: Edges, inner: Edges) -> bool:
    """Whether the middle of `inner` is in `outer`."""
    return all(outer[i] <= (inner[i] + inner[i + 2]) / 2 <= outer[i + 2] for i in (0, 1))
