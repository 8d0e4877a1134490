"""What the appearance network makes of one picture."""

from typing import NamedTuple

import numpy as np

from ...imaging.arrays import Floats, Picture
from ..noise_gate import noise_gate
from .grid import MAX_LOG_ODDS, clipped, positions, warp
from .networks import APPEARANCE, network_input


class Appearance(NamedTuple):
    """Its arrays are never written to."""

    log_odds: Floats  # of an object in each cell of the grid
    features: tuple[Floats, ...]  # for the motion network: (planes, height, width), coarser
    is_warped: bool = False

    @classmethod
    def of(cls, small: Picture) -> "Appearance":
        """Run the network on a picture of its input size."""
        log_odds, *features = APPEARANCE(network_input([small]))
        gated = clipped(log_odds[0, 0]) - np.float32(2 * MAX_LOG_ODDS * (1 - noise_gate(small)))
        return cls(clipped(gated), tuple(planes[0] for planes in features))

    def warped(self, flow: Floats) -> "Appearance":
        """A cheap stand-in for a later frame's appearance, given the flow back from that frame."""
        features = tuple(_warp_features(planes, flow) for planes in self.features)
        return Appearance(warp(self.log_odds, flow), features, True)


def _warp_features(planes: Floats, flow: Floats) -> Floats:
    count, height, width = planes.shape
    stride = flow.shape[1] // height
    shifts = flow[:, stride // 2 :: stride, stride // 2 :: stride] / stride
    x, y = np.rint(positions((width, height)) + shifts).astype(np.intp)
    return planes.reshape(count, -1).take(np.ravel_multi_index((y, x), x.shape, "clip"), axis=1)
