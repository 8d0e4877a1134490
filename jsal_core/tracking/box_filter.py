"""A filter for a box's edges. It removes jitter, and follows steady motion without lag."""

from math import exp
from typing import NamedTuple

from ..box import Edges

_SETTLING = 0.5  # seconds over which small errors are averaged, at smoothing 1
_LARGE_ERROR = 0.1  # an error of this fraction of the box's side halves that time
_VELOCITY_TIME = 0.3  # seconds that it is averaged over, once the track is so old
_LONGEST_PREDICTION = 0.5  # seconds in one step; a velocity says little about a longer one


class BoxFilter(NamedTuple):
    """Edges as fractions of the picture, and velocity over the scene in those a second."""

    edges: Edges
    measured: Edges  # the last measurement, moved along since
    velocity: tuple[float, float] = (0.0, 0.0)

    def predicted(self, elapsed: float, pan: tuple[float, float]) -> BoxFilter:
        """Where the box would be after `elapsed` seconds, in which the scene moved by `pan`."""
        time = min(elapsed, _LONGEST_PREDICTION)
        across, down = pan[0] + self.velocity[0] * time, pan[1] + self.velocity[1] * time
        edges, measured = (
            (left + across, top + down, right + across, bottom + down)
            for left, top, right, bottom in (self.edges, self.measured)
        )
        return BoxFilter(edges, measured, self.velocity)

    def corrected(self, measured: Edges, elapsed: float, age: float, smoothing: float) -> BoxFilter:
        """This prediction, corrected by a measurement made `elapsed` seconds after the last."""
        left, top, right, bottom = self.edges
        gain = (1 - exp(-elapsed / min(_VELOCITY_TIME, age / 2))) / elapsed
        last = self.measured
        velocity = (
            self.velocity[0] + gain * _common_shift(measured[0] - last[0], measured[2] - last[2]),
            self.velocity[1] + gain * _common_shift(measured[1] - last[1], measured[3] - last[3]),
        )
        if smoothing == 0:
            return BoxFilter(measured, measured, velocity)
        rate = elapsed / max(_SETTLING * smoothing * smoothing, 1e-9)
        width, height = max(right - left, 1e-3), max(bottom - top, 1e-3)
        edges = (
            _smoothed(left, measured[0], -width, rate),
            _smoothed(top, measured[1], -height, rate),
            _smoothed(right, measured[2], width, rate),
            _smoothed(bottom, measured[3], height, rate),
        )
        return BoxFilter(edges, measured, velocity)


def _common_shift(first: float, second: float) -> float:
    """The movement that opposite edges agree on: an arm stretched out moves only one of them."""
    return max(min(first, second), 0.0) + min(max(first, second), 0.0)


def _smoothed(edge: float, measured: float, outwards: float, rate: float) -> float:
    """`outwards` is the box's side, signed as this edge faces."""
    error = measured - edge
    growth = error / outwards
    # A box grows sooner than it shrinks, because maps lose parts more often than they add them.
    rate *= 1 if growth > 0 else 0.3
    return measured - error * exp(-rate * (1 + abs(growth) / _LARGE_ERROR))
