"""A key frame is one on which the motion network runs. The frames between reuse its maps."""

from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Bytes, Floats, Picture, Size, size_of
from ...imaging.resizing import resized
from ...networks import MOTION
from ..stages import Stages, record
from .appearance import Appearance
from .flow import Flow
from .grid import sigmoid
from .motion import PLANES, Memory, Update, measure_motion

_CAMERA_RATE = 0.2  # the newest key frame's weight in the mean speed
_FIXED_CAMERA = 0.1  # the most speed, in cells between key frames, of a fixed camera


class KeyFrame(NamedTuple):
    """Its arrays are never written to."""

    grey: Bytes  # at the networks' input size
    appearance: Appearance
    evidence: Floats  # of motion since the key frame before
    camera_speed: float  # a running mean, in cells from one key frame to the next
    memory: Memory

    @classmethod
    def first(cls, small: Picture, grey: Bytes, appearance: Appearance) -> KeyFrame:
        """The first of a shot. `small` and `grey` are the frame at the networks' input size."""
        log_odds = appearance.log_odds
        memory = Memory.first(log_odds, cv2.resize(small, size_of(log_odds)))
        return cls(grey, appearance, np.zeros_like(log_odds), 0.0, memory)

    def next(
        self, small: Picture, grey: Bytes, flow: Flow, appearance: Appearance, elapsed: float
    ) -> KeyFrame:
        """The one `elapsed` seconds later, given the flow from it back to this one."""
        motion = measure_motion(self.grey, grey, flow, appearance.log_odds)
        update = Update(
            self.memory, motion, appearance, cv2.resize(small, size_of(flow.gain)), elapsed
        )
        (movers,) = MOTION(update.planes, *appearance.features)
        evidence = update.planes[PLANES.index("evidence")].copy()
        speed = self.camera_speed + _CAMERA_RATE * (motion.camera_speed - self.camera_speed)
        return KeyFrame(grey, appearance, evidence, speed, update.finish(movers[0]))

    def resized(self, size: Size) -> KeyFrame:
        """The same memory for another input size. The next key frame needs a new appearance."""
        grid = size[0] // 2, size[1] // 2
        memory = Memory(*(resized(maps, grid) for maps in self.memory))
        return self._replace(grey=resized(self.grey, size), memory=memory)

    @property
    def is_camera_fixed(self) -> bool:
        return self.camera_speed < _FIXED_CAMERA

    @property
    def has_movers(self) -> bool:
        return bool(self.memory.maps[..., 1].max() > 0)

    def record(self, stages: Stages | None) -> None:
        if stages is not None:
            sums, weights = np.split(self.memory.background, [3], axis=2)
            record(stages, "Appearance", _probability(self.appearance.log_odds))
            record(stages, "Motion", cv2.convertScaleAbs(self.evidence, alpha=100))
            record(stages, "Background model", cv2.convertScaleAbs(sums / (weights + 1e-3)))
            record(stages, "Has moved", _probability(self.memory.maps[..., 1]))


def _probability(log_odds: Floats) -> Bytes:
    return cv2.convertScaleAbs(sigmoid(log_odds), alpha=255)
