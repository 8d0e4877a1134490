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
    outline_error: float  # likewise, on their outlines
    at_outlines: float  # the fraction of the cells near an outline that are unexplained
    news: int  # unexplained cells that are away from every large object


class Expectation(NamedTuple):
    """A key frame, and its zones as masks of 0 and 1."""

    key: KeyFrame
    inside: Bytes  # any object
    outlines: Bytes  # of any object
    near: Bytes  # a large object
    rim: Bytes  # the part of `near` that is not deep inside

    @classmethod
    def of(cls, key: KeyFrame) -> Expectation:
        inside = (cv2.max(*cv2.split(key.memory.maps)) > 0).view(np.uint8)
        deep = cv2.erode(inside, _REACH)
        near = cv2.dilate(deep, _REACH, iterations=2)
        outlines = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, _REACH[:3, :3])
        return cls(key, inside, outlines, near, near - deep)

    def surprise(self, grey: Bytes, flow: Flow) -> Surprise:
        # Before a fixed camera, whatever moves away from them is news even if flow explains it.
        vectors = flow.vectors * self.near if self.key.is_camera_fixed else flow.vectors
        errors = photometric_error(self.key.grey, grey, vectors, flow.gain)
        # Resampling leaves errors in proportion to the texture.
        unexplained = (errors > _UNEXPLAINED + flow.texture / 2).view(np.uint8)
        return Surprise(
            cv2.mean(errors, self.inside)[0],
            cv2.mean(errors, self.outlines)[0],
            cv2.mean(unexplained, self.rim)[0],
            int(np.count_nonzero(unexplained > self.near)),
        )
