"""Fusion as a `Method`: which frames the networks run on, and the way from log-odds to the map."""

from functools import partial
from math import inf
from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Bytes, Floats, Picture, size_of
from ...imaging.resizing import scaled, shrunk
from ...imaging.smoother import STRENGTH, Smoother
from ...runtime.lazy import Lazy
from ...settings import Settings
from ..interface import Found, KeyView, Method, SaliencyMap
from ..stages import Stages, record
from .appearance import Appearance
from .flow import Flow, optical_flow
from .grid import input_size, sigmoid, warp
from .key_frame import KeyFrame
from .surprise import Expectation, Surprise

# Seconds from one run of the appearance network to the next. Each such frame is a key frame.
_APPEARANCE_INTERVAL = 0.15
_CALM_INTERVAL = 0.6  # while nothing changes away from the large objects
_STATIC_INTERVAL = 0.25  # while the picture does not change
_SETTLING_TIME = 1.0  # without change, after which there are no more key frames,
_IDLE_INTERVAL = 5.0  # but for these, which find when a mover has become scenery

# Of a frame's `Surprise`: the most that leaves the scene calm, that needs no key frame,
_MOST_NEWS = 3
_MOST_AT_OUTLINES, _MOST_ERROR = 0.1, 7.0
_MOST_APPEARANCE_ERROR = 12.0  # and that needs no new appearance
_MOST_DRIFT = 1.0  # the rise in error at which the flow is measured again
_LEAST_CALM_INTERVAL = 0.06  # seconds between key frames

_LEAST_CHANGE = 5  # 8-bit levels
_NOISE_SPANS = 5  # noise alone stays within this many mean changes
_MAX_NOISE = 3  # a larger mean change is the whole picture moving

_GUIDE_SCALES = {1: 0.5, 2: 0.75, 3: 1.0, 4: 2.0}  # for each n_s, times the networks' input
_STEEPNESS = 2.0  # of the final map, so that it shows one outline rather than a wide slope
_SPARSE = np.s_[2::5, 2::5]
_EMPTY = -3.2  # log-odds below which the final map is 0


class Features(NamedTuple):
    """What is known of a frame without any other. Its arrays are never written to."""

    picture: Picture
    small: Picture  # at the networks' input size
    grey: Bytes
    signature: Picture  # the picture, tiny
    settings: Settings

    def appearance(self) -> Appearance:
        if self.settings.is_thorough:
            return Appearance.thoroughly_of(self.picture, self.small)
        return Appearance.of(self.small)


class State(NamedTuple):
    """What a frame leaves for the next. Its arrays are never written to."""

    expected: Expectation
    key_age: float  # seconds since it
    appearance_age: float  # seconds since the appearance network last ran; inf if it must now
    signature: Picture  # of the picture when it last changed
    static_time: float  # seconds since then
    found: Found
    key_pan: tuple[float, float]  # `found.pan` at the key frame
    settings: Settings
    measured: tuple[Flow, Surprise] | None = None  # the last flow back to it, and how well it did

    @property
    def key(self) -> KeyFrame:
        return self.expected.key


def _prepare(picture: Picture, settings: Settings) -> Features:
    small = shrunk(picture, input_size(size_of(picture), settings.downscale))
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    return Features(picture, small, grey, _signature(small), settings)


def _advance(
    frame: Features, settings: Settings, state: object, elapsed: float, stages: Stages | None
) -> tuple[Found, State]:
    if isinstance(state, State):
        state = _advanced(state, frame, elapsed)
    else:
        key = KeyFrame.first(frame.small, frame.grey, frame.appearance())
        found = _found(key, frame, (0.0, 0.0))
        # The second frame that differs is a key frame, so that motion is known early.
        state = State(
            Expectation.of(key),
            0.0,
            inf,
            frame.signature,
            _SETTLING_TIME,
            found,
            found.pan,
            frame.settings,
        )
    record(stages, "Network input", frame.small)
    state.key.record(stages)
    return state.found, state


FUSION = Method(_prepare, _advance)


def _advanced(state: State, frame: Features, elapsed: float) -> State:
    state = state._replace(
        key_age=state.key_age + elapsed, appearance_age=state.appearance_age + elapsed
    )
    if frame.settings.of_map != state.settings.of_map or _differs(frame.signature, state.signature):
        state = state._replace(signature=frame.signature, static_time=0.0, settings=frame.settings)
    else:
        is_held = _is_held(state, elapsed)
        state = state._replace(static_time=state.static_time + elapsed)
        if is_held:
            return state
    if size_of(frame.small) != size_of(state.key.grey):
        expected = Expectation.of(state.key.resized(size_of(frame.small)))
        state = state._replace(expected=expected, appearance_age=inf, measured=None)
    if state.measured and _still_fits(*state.measured, state, frame):
        return _between_keys(state, frame, state.measured[0])
    flow = optical_flow(state.key.grey, frame.grey)
    surprise = state.expected.surprise(frame.grey, flow)
    is_key, is_new = _networks_due(surprise, state)
    if not is_key:
        measured = (flow, surprise) if surprise.news <= _MOST_NEWS else None
        return _between_keys(state._replace(measured=measured), frame, flow)
    appearance = frame.appearance() if is_new else state.key.appearance.warped(flow.vectors)
    key = state.key.next(frame.small, frame.grey, flow, appearance, state.key_age)
    found = _found(key, frame, _panned(state.key_pan, key, flow))
    return state._replace(
        expected=Expectation.of(key),
        key_age=0.0,
        appearance_age=0.0 if is_new else state.appearance_age,
        found=found,
        key_pan=found.pan,
        measured=None,
    )


def _still_fits(flow: Flow, before: Surprise, state: State, frame: Features) -> bool:
    """Whether an earlier frame's flow will do for this one, as when a person sits nearly still."""
    now = state.expected.surprise(frame.grey, flow)
    drift = max(now.error - before.error, now.outline_error - before.outline_error)
    return drift < _MOST_DRIFT and now.news <= _MOST_NEWS and not _networks_due(now, state)[0]


def _between_keys(state: State, frame: Features, flow: Flow) -> State:
    key = state.key
    saliency = Lazy(lambda: _upsampled(warp(key.memory.maps, flow.vectors), frame))
    pan = _panned(state.key_pan, key, flow)
    return state._replace(found=Found(saliency, frame.picture, state.found.key, flow.vectors, pan))


def _networks_due(surprise: Surprise, state: State) -> tuple[bool, bool]:
    """Whether this is a key frame, and whether the appearance network runs on it."""
    key_age, appearance_age = state.key_age, state.appearance_age
    if state.settings.is_thorough:
        is_lost = surprise.news > _MOST_NEWS and surprise.error > _MOST_APPEARANCE_ERROR
        return True, is_lost or appearance_age >= _APPEARANCE_INTERVAL
    if surprise.news > _MOST_NEWS:
        is_new = appearance_age >= _APPEARANCE_INTERVAL or surprise.error > _MOST_APPEARANCE_ERROR
        return is_new or surprise.error > _MOST_ERROR, is_new
    is_fast = surprise.error > _MOST_ERROR and key_age >= _LEAST_CALM_INTERVAL
    is_stale = surprise.at_outlines > _MOST_AT_OUTLINES and key_age >= _APPEARANCE_INTERVAL
    is_due = key_age >= _CALM_INTERVAL or appearance_age == inf
    return is_fast or is_stale or is_due, appearance_age >= _CALM_INTERVAL


def _is_held(state: State, elapsed: float) -> bool:
    """Whether a static scene keeps its map, so that sensor noise does not make it flicker."""
    if state.static_time >= _SETTLING_TIME:
        return state.key_age < _IDLE_INTERVAL or not state.key.has_movers
    has_seen_change = state.appearance_age - elapsed <= state.static_time + 1e-9
    return has_seen_change and state.appearance_age < _STATIC_INTERVAL


def _found(key: KeyFrame, frame: Features, pan: tuple[float, float]) -> Found:
    """On a key frame."""
    saliency = Lazy(partial(_upsampled, key.memory.maps, frame))
    return Found(saliency, frame.picture, Lazy(partial(_key_view, key, frame)), None, pan)


def _panned(pan: tuple[float, float], key: KeyFrame, flow: Flow) -> tuple[float, float]:
    """`pan`, and how far most of the background has moved since."""
    if key.is_camera_fixed or not (is_background := key.memory.maps[_SPARSE].max(axis=2) < 0).any():
        return pan
    across, down = (np.median(plane[_SPARSE][is_background]) for plane in flow.vectors)
    height, width = flow.gain.shape
    return pan[0] - float(across) / width, pan[1] - float(down) / height


def _upsampled(maps: Floats, frame: Features) -> SaliencyMap:
    """The final map, from the log-odds of objects and of movers."""
    picture, small, scale = frame.picture, frame.small, _GUIDE_SCALES[frame.settings.scales]
    guide = small if scale == 1 else shrunk(picture, scaled(size_of(small), scale))
    log_odds = np.maximum(maps[..., 0], maps[..., 1])
    if log_odds.max() < _EMPTY:
        return SaliencyMap(np.zeros(guide.shape[:2], np.uint8))
    levels = _levels(Smoother(guide).upsample(log_odds, STRENGTH * scale**2))
    return SaliencyMap(levels, picture)


def _key_view(key: KeyFrame, frame: Features) -> KeyView:
    objects, movers = cv2.split(cv2.resize(key.memory.maps, size_of(frame.small)))
    return KeyView(
        frame.picture,
        frame.grey,
        _levels(cv2.max(objects, movers)),
        _levels(movers),
        key.is_camera_fixed,
    )


def _levels(log_odds: Floats) -> Bytes:
    return cv2.convertScaleAbs(sigmoid(np.float32(_STEEPNESS) * log_odds), alpha=255)


def _signature(small: Picture) -> Picture:
    for _ in range(2):
        small = cv2.resize(small, None, fx=0.5, fy=0.5)
    return small


def _differs(signature: Picture, earlier: Picture) -> bool:
    """Whether any spot has changed by more than noise and exposure explain."""
    # Limited, or any picture would match a black one.
    exposure = (sum(cv2.sumElems(signature)) + 1) / (sum(cv2.sumElems(earlier)) + 1)
    change = cv2.absdiff(
        signature, cv2.convertScaleAbs(earlier, alpha=min(max(exposure, 0.6), 1.6))
    )
    noise = min(sum(cv2.mean(change)) / 3, _MAX_NOISE)
    return bool(change.max() > _LEAST_CHANGE + _NOISE_SPANS * noise)
