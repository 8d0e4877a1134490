"""How much of a frame the last key frame, moved along the flow, fails to explain."""

from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Bytes
from .flow import Flow, photometric_error
from .key_frame import KeyFrame

_UNEXPLAINED = 10  # grey levels
_REACH = np.ones((7, 7), np.uint8)  # cells around an outline


class Surprise(NamedTuple):
    error: float  # the mean on the objects, in grey levels
    at_outlines: float  # the fraction of the cells near an outline that are unexplained
    news: int  # unexplained cells that are away from every large object


def surprise_at(key: KeyFrame, grey: Bytes, flow: Flow) -> Surprise:
    inside = (np.maximum(key.memory.maps[..., 0], key.memory.maps[..., 1]) > 0).view(np.uint8)
    deep = cv2.erode(inside, _REACH)
    near = cv2.dilate(deep, _REACH, iterations=2)
    # Before a fixed camera, whatever moves away from them is news even if flow explains it.
    vectors = flow.vectors * near if key.is_camera_fixed else flow.vectors
    errors = photometric_error(key.grey, grey, vectors, flow.gain)
    # Resampling leaves errors in proportion to the texture.
    unexplained = (errors > _UNEXPLAINED + flow.texture / 2).view(np.uint8)
    return Surprise(
        cv2.mean(errors, inside)[0],
        cv2.mean(unexplained, near - deep)[0],
        int(np.count_nonzero(unexplained > near)),
    )
