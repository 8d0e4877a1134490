"""Rectangles of whole pixels."""

from typing import NamedTuple


class Box(NamedTuple):
    """Whole pixels from the top left, so `image[y:y + height, x:x + width]` is the object."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def from_fractions(
        cls, edges: tuple[float, float, float, float], size: tuple[int, int]
    ) -> "Box":
        """The box for (left, top, right, bottom) in 0..1, clipped to `size` and never empty."""
        width, height = size
        x = min(max(round(edges[0] * width), 0), width - 1)
        y = min(max(round(edges[1] * height), 0), height - 1)
        right = min(max(round(edges[2] * width), x + 1), width)
        bottom = min(max(round(edges[3] * height), y + 1), height)
        return cls(x, y, right - x, bottom - y)

    def contains(self, x: float, y: float) -> bool:
        return self.x <= x < self.x + self.width and self.y <= y < self.y + self.height

    def moved(self, across: int, down: int) -> "Box":
        return self._replace(x=self.x + across, y=self.y + down)

    def clipped(self, size: tuple[int, int]) -> "Box | None":
        """The part inside a picture of this (width, height), if there is any."""
        x, y = max(self.x, 0), max(self.y, 0)
        right, bottom = min(self.x + self.width, size[0]), min(self.y + self.height, size[1])
        return Box(x, y, right - x, bottom - y) if right > x and bottom > y else None

    def iou(self, other: "Box") -> float:
        """Intersection over union."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        shared = max(across, 0) * max(down, 0)
        return shared / (self.width * self.height + other.width * other.height - shared)
