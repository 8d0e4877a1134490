"""The pipeline's stages as pictures."""

import cv2
import numpy as np

from ..imaging.arrays import Bytes, size_of
from ..imaging.resizing import limited, resized
from .views import HEAT_COLOURS

_LONGEST_SIDE = 640


def stage_pixels(stage: Bytes) -> Bytes:
    """BGRA for one of `Result.stages`. A map is stretched over the heat colours."""
    stage = resized(
        stage.astype(np.uint8) if stage.dtype == bool else stage,
        limited(size_of(stage), _LONGEST_SIDE),
    )
    if stage.ndim == 2:
        if stage.dtype != np.uint8 or stage.max() <= 1:
            span = max(float(np.ptp(stage)), 1e-6)
            stage = cv2.convertScaleAbs(stage - stage.min(), alpha=255 / span)
        stage = HEAT_COLOURS[stage]
    return cv2.cvtColor(stage, cv2.COLOR_BGR2BGRA)
