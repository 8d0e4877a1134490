"""Another program's map as a result, so that it can be shown and scored like ours."""

import cv2
import numpy as np

from ..box import Box
from ..imaging.arrays import Bytes, Picture, size_of
from ..methods.baselines import baseline_saliency
from ..methods.interface import SaliencyMap
from ..result import Result, SalientObject
from ..settings import Settings
from ..steps import clipped_region
from ..tracking.regions import Segmentation, segment
from ..tracking.tracker import Tracks


def result_of_map(saliency: Bytes, settings: Settings, starts_shot: bool = True) -> Result:
    """A full-size map, thresholded and split into objects by the rules for our own maps."""
    size, parts = size_of(saliency), segment(SaliencyMap(saliency), settings)
    tracks = Tracks().advanced(parts.regions, 0, size, 0).reported(None)
    objects = tuple(SalientObject(track.id, track.box, track.score) for track in tracks)
    return Result(size, objects, starts_shot, parts, tuple(track.labels for track in tracks), {})


def result_of_prediction(saliency: Bytes, settings: Settings, starts_shot: bool) -> Result:
    """The same, but a map of only black and white is a finished mask: all of it is the object."""
    if not saliency.any() or cv2.countNonZero(cv2.inRange(saliency, (1,), (254,))):
        return result_of_map(saliency, settings, starts_shot)
    whole = Segmentation(SaliencyMap(saliency), 127, saliency // 255, 0, [])
    found = SalientObject(1, Box(*cv2.boundingRect(saliency)), 1.0)
    return Result(size_of(saliency), (found,), starts_shot, whole, ((1,),), {})


def result_of_baseline(
    name: str, picture: Picture, settings: Settings, roi: Box | None, starts_shot: bool = True
) -> Result:
    """The baseline's map, which is black outside `roi`."""
    saliency = np.zeros(picture.shape[:2], np.uint8)
    x, y, width, height = clipped_region(roi, size_of(picture)) or Box(0, 0, *size_of(picture))
    part = np.s_[y : y + height, x : x + width]
    saliency[part] = baseline_saliency(name, np.ascontiguousarray(picture[part]))
    return result_of_map(saliency, settings, starts_shot)
