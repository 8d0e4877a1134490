"""What the scene looks like behind the object, as far as that has been seen.

A backdrop is float32 (height, width, 4) on the grid: BGR summed over the seconds for which each
cell has been watched with no object on it, and those seconds. It tells a visitor who stands still
from the room.
"""

import cv2
import numpy as np

from ...imaging.arrays import Floats, Picture
from ...runtime.kernels import kernel
from .motion import Motion
from .motion_grid import carried

f32 = np.float32

_HALF_KNOWN = 0.1  # seconds
_LONGEST_WATCH = 1.0
_SETTLING = 60.0  # seconds over which even a covered cell is relearnt
_HALF_CHANGED = 30  # levels, summed over the channels


def unseen_backdrop(guide: Picture) -> Floats:
    return np.zeros((*guide.shape[:2], 4), f32)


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
        watched = backdrop[4 * i + 3]
        distance, to_mean = f32(0), f32(1) / (watched + f32(1e-6))
        for channel in range(3):
            total = min(backdrop[4 * i + channel] * gain, f32(255) * watched)
            backdrop[4 * i + channel] = total
            distance += abs(f32(bgr[3 * i + channel]) - total * to_mean)
        changed = distance / (distance + f32(_HALF_CHANGED) + f32(2) * texture[i])
        known = watched / (watched + f32(_HALF_KNOWN))
        verdicts[0, i], verdicts[1, i] = known * changed, known * (f32(1) - changed)


@kernel
def _learn(backdrop: Floats, bgr: Picture, near: Floats, elapsed: np.float32) -> None:
    for i in range(near.size):
        clear = (f32(1) - near[i]) * (f32(1) - near[i])
        seen = clear * clear * elapsed if clear > f32(1e-3) else f32(0)
        # What stays for minutes becomes scenery, as does the gap that a parked car leaves.
        stale = backdrop[4 * i + 3] * elapsed * f32(1 / _SETTLING)
        watched = backdrop[4 * i + 3] + seen
        kept = f32(_LONGEST_WATCH) / max(watched, f32(_LONGEST_WATCH))
        for channel in range(3):
            total = backdrop[4 * i + channel] * (f32(1) - elapsed * f32(1 / _SETTLING))
            backdrop[4 * i + channel] = kept * (total + (seen + stale) * f32(bgr[3 * i + channel]))
        backdrop[4 * i + 3] = kept * watched
