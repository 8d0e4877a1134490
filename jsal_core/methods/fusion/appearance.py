"""What the appearance network makes of one picture."""

from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Floats, Picture, size_of
from ...imaging.resizing import scaled, shrunk
from ...networks import APPEARANCE, network_input
from ..noise_gate import noise_gate
from .grid import MAX_LOG_ODDS, clipped, positions, rounded, warp

_OTHER_SCALES = 0.8, 1.25


class Appearance(NamedTuple):
    """Its arrays are never written to."""

    log_odds: Floats  # of an object in each cell of the grid
    features: tuple[Floats, ...]  # for the motion network: (planes, height, width), coarser
    is_warped: bool = False

    @classmethod
    def of(cls, small: Picture) -> Appearance:
        """Run the network on a picture of its input size."""
        return cls.from_outputs(small, *APPEARANCE(network_input([small])[0]))

    @classmethod
    def from_outputs(cls, small: Picture, log_odds: Floats, *features: Floats) -> Appearance:
        gated = clipped(log_odds[0]) - np.float32(2 * MAX_LOG_ODDS * (1 - noise_gate(small)))
        return cls(clipped(gated), features)

    @classmethod
    def thoroughly_of(cls, picture: Picture, small: Picture) -> Appearance:
        """Averaged with mirrored views of a smaller and a larger size, whose errors differ."""
        own = cls.of(small)
        total, size = own.log_odds.copy(), size_of(small)
        for scale in _OTHER_SCALES:
            mirrored = cv2.flip(shrunk(picture, rounded(scaled(size, scale))), 1)
            total += cv2.resize(cv2.flip(cls.of(mirrored).log_odds, 1), size_of(total))
        return own._replace(log_odds=total / (1 + len(_OTHER_SCALES)))

    def warped(self, flow: Floats) -> Appearance:
        """A cheap stand-in for a later frame's appearance, given the flow back from that frame."""
        features = tuple(_warp_features(planes, flow) for planes in self.features)
        return Appearance(warp(self.log_odds, flow), features, True)


def _warp_features(planes: Floats, flow: Floats) -> Floats:
    count, height, width = planes.shape
    stride = flow.shape[1] // height
    shifts = flow[:, stride // 2 :: stride, stride // 2 :: stride] / stride
    x, y = np.rint(positions((width, height)) + shifts).astype(np.intp)
    return planes.reshape(count, -1).take(np.ravel_multi_index((y, x), x.shape, "clip"), axis=1)
