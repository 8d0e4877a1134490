"""What the scene looks like behind the object, as far as that has been seen.

A backdrop is float32 (height, width, 4) on the grid: BGR, and the seconds for which each cell has
been watched with no object on it. It tells a visitor who stands still from the room.
"""

import cv2
import numpy as np

from ..kernels import kernel
from ..pictures import Floats, Picture
from .motion_grid import carried
from .motion import Motion

f32 = np.float32

_HALF_KNOWN = 0.1  # seconds
_LONGEST_WATCH = 1.0
_HALF_CHANGED = 30  # levels, summed over the channels


def unseen_backdrop(guide: Picture) -> Floats:
    return np.dstack((guide, np.zeros(guide.shape[:2], f32)))


def compare_backdrop(backdrop: Floats, guide: Picture, motion: Motion) -> tuple[Floats, Floats]:
    """The backdrop moved and lit as the camera now has it, and two maps: changed and unchanged."""
    backdrop = carried(backdrop, motion.camera, cv2.BORDER_CONSTANT)
    verdicts = np.empty((2, *guide.shape[:2]), f32)
    _relight_and_compare(
        backdrop.reshape(-1),
        guide.reshape(-1),
        motion.texture.reshape(-1),
        f32(motion.gain),
        verdicts.reshape(2, -1),
    )
    return backdrop, verdicts


def learn_backdrop(backdrop: Floats, guide: Picture, probability: Floats, elapsed: float) -> None:
    """Average the frame into `backdrop`, in place, wherever no object is near."""
    near = cv2.dilate(probability, np.ones((3, 3), np.uint8))
    _learn(backdrop.reshape(-1), guide.reshape(-1), near.reshape(-1), f32(elapsed))


@kernel
def _relight_and_compare(
    backdrop: Floats, bgr: Picture, texture: Floats, gain: np.float32, verdicts: Floats
) -> None:
    for i in range(texture.size):
        distance = f32(0)
        for channel in range(3):
            backdrop[4 * i + channel] = level = min(backdrop[4 * i + channel] * gain, f32(255))
            distance += abs(f32(bgr[3 * i + channel]) - level)
        changed = distance / (distance + f32(_HALF_CHANGED) + f32(2) * texture[i])
        known = backdrop[4 * i + 3] / (backdrop[4 * i + 3] + f32(_HALF_KNOWN))
        verdicts[0, i], verdicts[1, i] = known * changed, known * (f32(1) - changed)


@kernel
def _learn(backdrop: Floats, bgr: Picture, near: Floats, elapsed: np.float32) -> None:
    for i in range(near.size):
        clear = (f32(1) - near[i]) * (f32(1) - near[i])
        seen = clear * clear * elapsed + f32(1e-6)
        watched = backdrop[4 * i + 3] + seen
        share = seen / watched
        for channel in range(3):
            level = backdrop[4 * i + channel]
            backdrop[4 * i + channel] = level + share * (f32(bgr[3 * i + channel]) - level)
        backdrop[4 * i + 3] = min(watched, f32(_LONGEST_WATCH))
