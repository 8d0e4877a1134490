"""A filter for a box's edges: calm while the object rests, and prompt when it travels."""

from math import exp
from typing import NamedTuple

from .regions import Edges

_SETTLING = 0.5  # seconds over which small errors are averaged, at smoothing 1
_PLAIN_ERROR = 0.1  # an error of this share of the box's side halves that time
_VELOCITY_TIME = 0.1  # seconds


class SteadyBox(NamedTuple):
    """Edges as shares of the picture, and velocity in such shares a second."""

    edges: Edges
    measured: Edges  # the last measurement, moved along since
    velocity: tuple[float, float] = (0.0, 0.0)

    def predicted(self, elapsed: float) -> "SteadyBox":
        """Where the box would be after `elapsed` seconds."""
        across, down = self.velocity[0] * elapsed, self.velocity[1] * elapsed
        return SteadyBox(
            _moved(self.edges, across, down), _moved(self.measured, across, down), self.velocity
        )

    def corrected(self, measured: Edges, elapsed: float, smoothing: float) -> "SteadyBox":
        """This prediction, drawn towards a measurement made `elapsed` seconds after the last."""
        left, top, right, bottom = self.edges
        gain = (1 - exp(-elapsed / _VELOCITY_TIME)) / elapsed
        last = self.measured
        velocity = (
            self.velocity[0] + gain * _shared(measured[0] - last[0], measured[2] - last[2]),
            self.velocity[1] + gain * _shared(measured[1] - last[1], measured[3] - last[3]),
        )
        if smoothing == 0:
            return SteadyBox(measured, measured, velocity)
        pace = elapsed / max(_SETTLING * smoothing * smoothing, 1e-9)
        width, height = max(right - left, 1e-3), max(bottom - top, 1e-3)
        edges = (
            _drawn(left, measured[0], -width, pace),
            _drawn(top, measured[1], -height, pace),
            _drawn(right, measured[2], width, pace),
            _drawn(bottom, measured[3], height, pace),
        )
        return SteadyBox(edges, measured, velocity)


def _moved(edges: Edges, across: float, down: float) -> Edges:
    return edges[0] + across, edges[1] + down, edges[2] + across, edges[3] + down


def _shared(first: float, second: float) -> float:
    """The movement that opposite edges agree on: an arm stretched out moves only one of them."""
    return max(min(first, second), 0.0) + min(max(first, second), 0.0)


def _drawn(edge: float, measured: float, outwards: float, pace: float) -> float:
    """`outwards` is the box's side, signed as this edge faces."""
    error = measured - edge
    growth = error / outwards
    # A box grows sooner than it shrinks, because maps lose parts more often than they add them.
    pace *= 1.4 if growth > 0 else 0.5
    return measured - error * exp(-pace * (1 + abs(growth) / _PLAIN_ERROR))
