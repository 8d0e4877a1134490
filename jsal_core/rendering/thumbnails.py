"""The pipeline's stages, and results, as small pictures."""

import cv2
import numpy as np

from ..imaging.arrays import Bytes, Size, size_of
from ..imaging.resizing import limited, resized
from ..result import Result
from .viewport import Viewport
from .views import HEAT_COLOURS

_LONGEST_SIDE = 640


def map_pixels(result: Result, limit: Size) -> Bytes:
    """BGRA for the map in the heat colours, as large as fits in `limit`."""
    levels = result.saliency_at(Viewport.of(result.size, limit=limit).size)
    return cv2.cvtColor(HEAT_COLOURS[levels], cv2.COLOR_BGR2BGRA)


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
