"""Another program's map as a result, so that it can be shown and scored like ours."""

import cv2
import numpy as np

from ..box import WHOLE, Box
from ..detection.detection import Detection, Shape
from ..detection.regions import plain_detections
from ..imaging.arrays import Bytes, Picture, size_of
from ..methods.baselines import baseline_saliency
from ..methods.interface import SaliencyMap
from ..result import Result, result_of
from ..runtime.lazy import Lazy
from ..settings import Settings
from ..steps import clipped_region
from ..tracking.track import Step
from ..tracking.tracker import Tracks

_NO_PICTURE = np.zeros((1, 1, 3), np.uint8)  # nothing is tracked, so no colours are needed


def result_of_map(saliency: Bytes, settings: Settings, starts_shot: bool = True) -> Result:
    """A full-size map, thresholded and split into objects by the rules for our own maps."""
    level, detections = plain_detections(saliency, _NO_PICTURE, settings)
    return _result(saliency, level, detections, starts_shot)


def result_of_prediction(saliency: Bytes, settings: Settings, starts_shot: bool) -> Result:
    """The same, but a map of only black and white is a finished mask: all of it is the object."""
    if not saliency.any() or cv2.countNonZero(cv2.inRange(saliency, (1,), (254,))):
        return result_of_map(saliency, settings, starts_shot)
    edges = Box(*cv2.boundingRect(saliency)).fractions(size_of(saliency))
    whole = Detection(edges, Shape(WHOLE, saliency), 1.0, 1.0, np.ones(1, np.float32))
    return _result(saliency, 127, [whole], starts_shot)


def result_of_baseline(
    name: str, picture: Picture, settings: Settings, roi: Box | None, starts_shot: bool = True
) -> Result:
    """The baseline's map, which is black outside `roi`."""
    saliency = np.zeros(picture.shape[:2], np.uint8)
    x, y, width, height = clipped_region(roi, size_of(picture)) or Box(0, 0, *size_of(picture))
    part = np.s_[y : y + height, x : x + width]
    saliency[part] = baseline_saliency(name, np.ascontiguousarray(picture[part]))
    return result_of_map(saliency, settings, starts_shot)


def _result(saliency: Bytes, level: int, detections: list[Detection], starts_shot: bool) -> Result:
    size = size_of(saliency)
    tracks = Tracks().advanced(detections, Step(0.0, size)).reported()
    return result_of(tracks, Lazy(lambda: SaliencyMap(saliency)), level, size, starts_shot)
