"""From a picture to its saliency map: one file a cue, and their fusion."""

import cv2
import numpy as np

from ..imaging.arrays import Bytes, Floats, Picture, as_picture, size_of
from ..imaging.resizing import resized
from ..settings import Settings
from .fusion import appearance, finish
from .noise_gate import visibility
from .patch import patch_estimate, patch_guide
from .pixel import pixel_estimate, pixel_guide
from .stages import Stages

_THESIS_METHODS = {"pixel": (pixel_guide, pixel_estimate), "patch": (patch_guide, patch_estimate)}
_SMALLEST_RANGE = 1e-3  # below it an estimate varies by rounding error alone


def saliency(image: Picture, settings: Settings | None = None) -> Bytes:
    """The saliency map of one picture: uint8 (height, width). Pure, and safe on any thread.

    `image` is uint8 BGR, BGRA or grey.
    """
    picture = as_picture(image)
    return resized(small_map(picture, settings or Settings()), size_of(picture))


def small_map(picture: Picture, settings: Settings, stages: Stages | None = None) -> Bytes:
    """The map at the size that the method works at; it is stretched to cover the picture."""
    if settings.method == "fusion":
        return finish(appearance(picture, settings, stages).probability, picture, settings, stages)
    guide_of, estimate = _THESIS_METHODS[settings.method]
    guide = guide_of(picture, settings)
    gain = visibility(min(guide, picture, key=np.size))  # enlarged noise would pass for shapes
    return _normalized(estimate(guide, settings, stages), gain)


def _normalized(estimate: Floats, gain: float) -> Bytes:
    """Min-max normalization and gamma 2. Overwrites `estimate`."""
    low, high = cv2.minMaxLoc(estimate)[:2]
    if high - low < _SMALLEST_RANGE:
        return np.zeros(estimate.shape, np.uint8)
    estimate -= np.float32(low)
    estimate *= estimate
    return cv2.convertScaleAbs(estimate, alpha=255 * gain / (high - low) ** 2)
