"""A frame's analysis in three steps: prepare, which needs no other frame, estimate and track."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .box import Box
from .detection.detection import HALF
from .detection.detector import Detector
from .errors import SettingError
from .imaging.arrays import Picture, Size, size_of
from .methods import METHODS_BY_NAME
from .methods.stages import Stages, record
from .objects import Objects
from .result import Result, result_of
from .settings import Settings
from .tracking.cuts import FrameSignature
from .tracking.track import Step
from .tracking.tracker import Tracks

_LONGEST_FLASH = 0.5  # seconds; a shot that returns within this time was only interrupted


class Prepared(NamedTuple):
    """All that can be known of a frame without the ones before it."""

    time: float
    size: Size
    roi: Box | None
    settings: Settings
    signature: FrameSignature
    picture: Picture  # the part that is analysed
    features: object  # the method's


class History(NamedTuple):
    """All that one frame hands to the next. Nothing in it is ever altered."""

    time: float
    area: tuple[Size, Box | None]  # the frame's size, and its region of interest
    settings: Settings
    signature: FrameSignature
    detector: Detector
    method_state: object
    before_cut: History | None  # the end of the last shot, while that may still return


class Estimate(NamedTuple):
    """A frame that the next one can go on from, before its map and its tracks are computed."""

    history: History
    picture: Picture
    step: Step
    shot_time: float | None  # of the frame that it goes on from, if it is not the first of a shot
    starts_shot: bool
    starts_video: bool
    is_static: bool  # the picture is as it was
    is_retuned: bool  # its objects are found with other settings than that frame's
    stages: Stages | None


def clipped_region(region: Box | None, size: Size) -> Box | None:
    if region is not None and region.clipped(size) is None:
        where = ",".join(map(str, region))
        raise SettingError(f"the region {where} is outside the {size[0]}×{size[1]} picture")
    return region and region.clipped(size)


def prepare(picture: Picture, time: float, settings: Settings, region: Box | None) -> Prepared:
    size = size_of(picture)
    if roi := clipped_region(region, size):
        part = picture[roi.y : roi.y + roi.height, roi.x : roi.x + roi.width]
        picture = np.ascontiguousarray(part)
    features = METHODS_BY_NAME[settings.method].prepare(picture, settings)
    return Prepared(time, size, roi, settings, FrameSignature.of(picture), picture, features)


def estimate(frame: Prepared, past: History | None, keep_stages: bool) -> Estimate:
    time, settings = frame.time, frame.settings
    past = past if past and time > past.time else None
    signature, shot, before_cut = _find_shot(past, frame)
    elapsed = time - shot.time if shot else 0.0
    stages: Stages | None = {} if keep_stages else None
    advance = METHODS_BY_NAME[settings.method].advance
    found, state = advance(frame.features, settings, shot and shot.method_state, elapsed, stages)
    detector = Detector.of(found, settings, shot and shot.detector)
    history = History(
        time, (frame.size, frame.roi), settings, signature, detector, state, before_cut
    )
    pan = np.subtract(found.pan, shot.detector.found.pan).tolist() if shot else (0.0, 0.0)
    is_retuned = shot is not None and shot.settings.of_objects != settings.of_objects
    size = (frame.roi.width, frame.roi.height) if frame.roi else frame.size
    return Estimate(
        history,
        frame.picture,
        Step(elapsed, size, settings.smoothing, (0.0, 0.0) if is_retuned else (pan[0], pan[1])),
        shot and shot.time,
        shot is None or shot is not past,
        past is None,
        shot is not None and found is shot.detector.found,
        is_retuned,
        stages,
    )


def track(estimated: Estimate, past: Objects | None) -> Objects:
    """The frame's tracks, and the followed thing as it is predicted. Frames must be in order."""
    history, step = estimated.history, estimated.step
    follower = past and past.follower and past.follower.predicted(step, estimated.shot_time is None)
    past = None if estimated.starts_video else past
    known = {one.time: one for one in (past, past and past.before_cut) if one}
    shot = None if estimated.shot_time is None else known[estimated.shot_time]
    tracks = Tracks(
        shot.tracks.tracks if shot else (),
        past.tracks.next_id if past else 1,
        history.settings.reports_only_movers,
    )
    advance = tracks.restarted if estimated.is_retuned else tracks.advanced
    before_cut = history.before_cut and known[history.before_cut.time]._replace(before_cut=None)
    tracks = advance(history.detector.detections().objects, step)
    return Objects(history.time, tracks, follower, before_cut)


def result_from(estimated: Estimate, objects: Objects, followed: int | None) -> Result:
    history, stages = estimated.history, estimated.stages
    (size, roi), level = history.area, history.detector.detections().level
    saliency = None if objects.tracks.moving_only else history.detector.found.map
    tracks, followed = objects.listed(followed)
    result = result_of(tracks, saliency, level, size, estimated.starts_shot, roi, stages, followed)
    if objects.follower:
        result = replace(result, _followed_level=HALF)
    if stages is not None:
        record(stages, "Final map", result.small_map())
    return result


def _find_shot(
    past: History | None, frame: Prepared
) -> tuple[FrameSignature, History | None, History | None]:
    """The frame's signature, the history that it continues if any, and its `before_cut`."""
    signature, time = frame.signature, frame.time
    if past is None or past.area != (frame.size, frame.roi):
        return signature, None, None
    earlier = past.before_cut
    if earlier and earlier.signature.matches(signature):
        return signature, earlier, None
    if earlier and time - earlier.time > _LONGEST_FLASH:
        earlier = None
    signature, is_cut = past.signature.followed_by(signature, time - past.time)
    if is_cut:
        return signature, None, earlier or past._replace(before_cut=None)
    return signature, past, earlier
