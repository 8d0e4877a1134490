"""Fusion as a `Method`: which frames the networks run on, and the way from log-odds to the map."""

from collections.abc import Iterable, Iterator
from functools import partial
from math import inf
from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Bytes, Floats, Picture, Size, size_of
from ...imaging.matting import matte
from ...imaging.resizing import scaled, shrunk
from ...imaging.smoother import STRENGTH, Smoother
from ...runtime.lazy import Lazy
from ...settings import Settings
from ..interface import Method, SaliencyMap
from ..stages import Stages, record
from .appearance import Appearance
from .flow import Flow, optical_flow, photometric_error
from .grid import input_size, sigmoid, warp
from .key_frame import KeyFrame

# Seconds from one run of the appearance network to the next. Each such frame is a key frame.
_APPEARANCE_INTERVAL = 0.15
_STATIC_INTERVAL = 0.25  # while the picture does not change
_SETTLING_TIME = 1.0  # without change, after which there are no more key frames

# Grey levels of `_warp_error` above which the motion network runs, and the appearance network too.
_MAX_WARP_ERROR = 7.0
_MAX_APPEARANCE_ERROR = 12.0
_FIXED_CAMERA = 0.1  # the most speed, in cells between key frames, of a fixed camera

_LEAST_CHANGE = 5  # 8-bit levels
_NOISE_SPANS = 5  # noise alone stays within this many mean changes
_MAX_NOISE = 3  # a larger mean change is the whole picture moving

_GUIDE_SCALES = {1: 0.5, 2: 0.75, 3: 1.0, 4: 2.0}  # for each n_s, times the networks' input
_STEEPNESS = 2.0  # of the final map, so that it shows one outline rather than a wide slope
_OBJECT_BONUS = 1.5  # log-odds
_EMPTY = -3.2  # log-odds below which the final map is 0


class Features(NamedTuple):
    """What is known of a frame without any other. Its arrays are never written to."""

    picture: Picture
    small: Picture  # at the networks' input size
    grey: Bytes
    signature: Floats  # the picture, tiny
    appearance: Lazy[Appearance]
    options: tuple[Size, int]  # all that the map takes from the settings


class State(NamedTuple):
    """What a frame leaves for the next. Its arrays are never written to."""

    key: KeyFrame
    appearance_age: float  # seconds since the appearance network last ran
    signature: Floats  # of the picture when it last changed
    static_time: float  # seconds since then
    map: Lazy[SaliencyMap]
    options: tuple[Size, int]


def _prepare(picture: Picture, settings: Settings) -> Features:
    size = input_size(size_of(picture), settings.downscale)
    small = shrunk(picture, size)
    grey, appearance = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), Lazy(partial(Appearance.of, small))
    return Features(picture, small, grey, _signature(small), appearance, (size, settings.scales))


def _advance(
    frame: Features, settings: Settings, state: object, elapsed: float, stages: Stages | None
) -> tuple[Lazy[SaliencyMap], State]:
    if isinstance(state, State):
        state = _advanced(state, frame, elapsed)
    else:
        key = KeyFrame.first(frame.small, frame.grey, frame.appearance())
        found = Lazy(partial(_upsampled, key, key.memory.maps, frame))
        # The second frame that differs is a key frame, so that motion is known early.
        state = State(
            key, _APPEARANCE_INTERVAL, frame.signature, _SETTLING_TIME, found, frame.options
        )
    record(stages, "Network input", frame.small)
    state.key.record(stages)
    return state.map, state


def _anticipate(
    state: object, later: Iterable[tuple[Features, float]]
) -> Iterator[Lazy[Appearance] | None]:
    """Each frame's appearance if the network is due on it, should the picture go on changing."""
    if not isinstance(state, State) or state.static_time:
        return
    last_run = -state.appearance_age
    for frame, time in later:
        if time - last_run >= _APPEARANCE_INTERVAL:
            last_run = time
            yield frame.appearance
        else:
            yield None


FUSION = Method(_prepare, _advance, _anticipate)


def _advanced(state: State, frame: Features, elapsed: float) -> State:
    key, age = state.key, state.appearance_age + elapsed
    _, small, grey, signature, appearance, options = frame
    static_time = 0.0
    if options == state.options and not _differs(signature, state.signature):
        signature, static_time = state.signature, state.static_time + elapsed
        has_seen_change = state.appearance_age <= state.static_time
        if state.static_time >= _SETTLING_TIME or (has_seen_change and age < _STATIC_INTERVAL):
            # Hold the map while the scene is static, so that sensor noise does not make it flicker.
            return state._replace(appearance_age=age, static_time=static_time)
    if size_of(small) != size_of(key.grey):
        key, age = key.resized(size_of(small)), _APPEARANCE_INTERVAL
    flow = optical_flow(key.grey, grey)
    error = _warp_error(key, grey, flow) if age < _APPEARANCE_INTERVAL else inf
    if error > _MAX_APPEARANCE_ERROR:
        key, age = key.next(small, grey, flow, appearance()), 0.0
    elif error > _MAX_WARP_ERROR:
        key = key.next(small, grey, flow, key.appearance.warped(flow.vectors))
    maps = key.memory.maps if key.grey is grey else warp(key.memory.maps, flow.vectors)
    found = Lazy(partial(_upsampled, key, maps, frame))
    return State(key, age, signature, static_time, found, options)


def _warp_error(key: KeyFrame, grey: Bytes, flow: Flow) -> float:
    """How much the objects differ from the warped key frame's, in grey levels."""
    inside = np.maximum(key.memory.maps[..., 0], key.memory.maps[..., 1]) > 0
    errors = photometric_error(key.grey, grey, flow.vectors, flow.gain)
    return cv2.mean(errors, inside.view(np.uint8))[0]


def _upsampled(key: KeyFrame, maps: Floats, frame: Features) -> SaliencyMap:
    """The final map, from the log-odds of objects and of movers."""
    picture, small, (size, scales) = frame.picture, frame.small, frame.options
    scale = _GUIDE_SCALES[scales]
    guide = small if scale == 1 else shrunk(picture, scaled(size, scale))
    smoother = Smoother(guide)

    def levels_of(log_odds: Floats) -> Bytes:
        if log_odds.max() < _EMPTY:
            return np.zeros(guide.shape[:2], np.uint8)
        upsampled = smoother.upsample(log_odds, STRENGTH * scale**2)
        return cv2.convertScaleAbs(sigmoid(np.float32(_STEEPNESS) * upsampled), alpha=255)

    objects, movers = cv2.split(maps)
    # Inside an object, weaker evidence of motion is enough, so that it is not cut in two.
    movers = levels_of(np.maximum(movers, np.minimum(objects, movers + np.float32(_OBJECT_BONUS))))
    levels = cv2.max(levels_of(objects), movers)
    return SaliencyMap(
        levels, movers, partial(matte, guide, picture), key.camera_speed < _FIXED_CAMERA
    )


def _signature(small: Picture) -> Floats:
    for _ in range(2):
        small = cv2.resize(small, None, fx=0.5, fy=0.5)
    return small.astype(np.float32)


def _differs(signature: Floats, earlier: Floats) -> bool:
    """Whether any spot has changed by more than noise and exposure explain."""
    # Limited, or any picture would match a black one.
    exposure = min(max(float(signature.sum() + 1) / float(earlier.sum() + 1), 0.6), 1.6)
    change = cv2.absdiff(signature, np.minimum(earlier * exposure, 255))
    noise = min(float(change.mean()), _MAX_NOISE)
    return bool(change.max() > _LEAST_CHANGE + _NOISE_SPANS * noise)
