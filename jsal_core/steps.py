"""A frame's analysis in three steps. Only the middle one must wait for the frame before."""

from collections import deque
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from .box import Box
from .detection.detector import Detector
from .errors import SettingError
from .imaging.arrays import Picture, Size, size_of
from .methods import METHODS_BY_NAME
from .methods.stages import Stages, record
from .result import Result, result_of
from .runtime.lazy import Lazy
from .settings import PARAMETERS, Settings
from .tracking.cuts import FrameSignature
from .tracking.track import Step
from .tracking.tracker import Tracks

_LONGEST_FLASH = 0.5  # seconds; a shot that returns within this time was only interrupted
_IMMINENT = 2  # frames whose work is not anticipated, since the estimate would only wait for it
_MOST_ANTICIPATED = 3  # pieces of work; one surprise in the video wastes them all


class Prepared(NamedTuple):
    """All that can be known of a frame without the ones before it."""

    time: float
    size: Size
    roi: Box | None
    settings: Settings
    signature: FrameSignature
    features: object  # the method's


class History(NamedTuple):
    """All that one frame hands to the next. Nothing in it is ever altered."""

    time: float
    area: tuple[Size, Box | None]  # the frame's size, and its region of interest
    settings: Settings
    signature: FrameSignature
    detector: Detector
    tracks: Lazy[Tracks]
    method_state: object
    before_cut: "History | None"  # the end of the last shot, while that may still return


class Estimate(NamedTuple):
    """A frame that the next one can go on from, before its map and its tracks are computed."""

    history: History
    starts_shot: bool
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
    return Prepared(time, size, roi, settings, FrameSignature.of(picture), features)


def estimate(frame: Prepared, past: History | None, keep_stages: bool) -> Estimate:
    time, settings = frame.time, frame.settings
    past = past if past and time > past.time else None
    signature, shot, before_cut = _find_shot(past, frame)
    elapsed = time - shot.time if shot else 0.0
    stages: Stages | None = {} if keep_stages else None
    advance = METHODS_BY_NAME[settings.method].advance
    found, state = advance(frame.features, settings, shot and shot.method_state, elapsed, stages)
    detector = Detector.of(found, settings, shot and shot.detector)
    tracks, area = Lazy(partial(_tracks, frame, detector, shot, past)), (frame.size, frame.roi)
    history = History(time, area, settings, signature, detector, tracks, state, before_cut)
    return Estimate(history, shot is None or shot is not past, stages)


def finish(estimated: Estimate, followed: int | None) -> Result:
    """Call it on the frames in their order."""
    history, stages = estimated.history, estimated.stages
    tracks, level = history.tracks(), history.detector.detections().level
    saliency = None if tracks.moving_only else history.detector.found.map
    size, roi = history.area
    result = result_of(
        tracks.reported(followed),
        saliency,
        level,
        size,
        estimated.starts_shot,
        roi,
        stages,
        followed,
    )
    if stages is not None:
        record(stages, "Final map", result.small_map())
    return result


class Backlog:
    """The frames that one thread has prepared and another has yet to estimate."""

    def __init__(self, past: History | None, keep_stages: bool) -> None:
        self._frames: deque[Prepared] = deque()
        self._past, self._keep_stages = past, keep_stages

    def add(self, frame: Prepared) -> None:
        self._frames.append(frame)

    def estimate_next(self) -> Estimate:
        estimated = estimate(self._frames[0], self._past, self._keep_stages)
        self._past = estimated.history
        self._frames.popleft()  # last, since `anticipate` must see every frame after `_past`
        return estimated

    def anticipate(self) -> bool:
        """Do one slow piece of a later frame's work. False if none is likely to be needed."""
        frames, past = self._frames.copy(), self._past
        if past is None or not frames:
            return False
        later = ((frame.features, frame.time - past.time) for frame in frames)
        due = METHODS_BY_NAME[frames[0].settings.method].anticipate(past.method_state, later)
        for work in islice(filter(None, islice(due, _IMMINENT, None)), _MOST_ANTICIPATED):
            if not work.is_computed:
                work()
                return True
        return False


def _tracks(
    frame: Prepared, detector: Detector, shot: History | None, past: History | None
) -> Tracks:
    """The frame's tracks, which go on from those of `shot`. New ids go on from those of `past`."""
    detections, settings = detector.detections().objects, frame.settings
    size = (frame.roi.width, frame.roi.height) if frame.roi else frame.size
    next_id = past.tracks().next_id if past else 1
    tracks = Tracks(shot.tracks().tracks if shot else (), next_id, settings.reports_only_movers)
    if shot is None:
        return tracks.advanced(detections, Step(0.0, size))
    step = Step(frame.time - shot.time, size, settings.smoothing)
    if _finds_differently(shot.settings, settings):
        return tracks.restarted(detections, step)
    now, before = detector.found.pan, shot.detector.found.pan
    return tracks.advanced(detections, step._replace(pan=(now[0] - before[0], now[1] - before[1])))


def _finds_differently(before: Settings, now: Settings) -> bool:
    return before is not now and any(
        getattr(before, name) != getattr(now, name)
        for name, parameter in PARAMETERS.items()
        if name != "smoothing" and now.method in parameter.methods
    )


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
