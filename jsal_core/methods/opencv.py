"""OpenCV's two saliency methods, to compare with."""

from collections.abc import Callable
from typing import Any

import cv2

from ..imaging.arrays import Bytes, Picture

BASELINES = {"spectral": "OpenCV spectral residual", "fine": "OpenCV fine-grained"}


def baseline_saliency(name: str, picture: Picture) -> Bytes:
    """The map of one of `BASELINES`: uint8, at the picture's size."""
    module: Any = cv2.saliency
    create: Callable[[], Any] = {
        "spectral": module.StaticSaliencySpectralResidual_create,
        "fine": module.StaticSaliencyFineGrained_create,
    }[name]
    unit = create().computeSaliency(picture)[1]
    return cv2.convertScaleAbs(cv2.patchNaNs(unit), alpha=255)
