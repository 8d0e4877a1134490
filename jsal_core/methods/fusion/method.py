"""Fusion as a `Method`: the steps from one frame to the next, and from log-odds to the map."""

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
from .schedule import Ages, differs, is_calm, networks_due, signature_of, still_fits
from .surprise import Expectation, Surprise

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

    expected: Expectation  # from the last key frame
    ages: Ages
    signature: Picture  # of the picture when it last changed
    found: Found
    key_pan: tuple[float, float]  # `found.pan` at the key frame
    settings: Settings
    measured: tuple[Flow, Surprise] | None = None  # the last flow, and how well it fitted

    @property
    def key(self) -> KeyFrame:
        return self.expected.key


def _prepare(picture: Picture, settings: Settings) -> Features:
    small = shrunk(picture, input_size(size_of(picture), settings.downscale))
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    return Features(picture, small, grey, signature_of(small), settings)


def _advance(
    frame: Features, settings: Settings, state: object, elapsed: float, stages: Stages | None
) -> tuple[Found, State]:
    if isinstance(state, State):
        state = _advanced(state, frame, elapsed)
    else:
        key = KeyFrame.first(frame.small, frame.grey, frame.appearance())
        found = _found(key, frame, (0.0, 0.0))
        state = State(
            Expectation.of(key), Ages(), frame.signature, found, found.pan, frame.settings
        )
    record(stages, "Network input", frame.small)
    state.key.record(stages)
    return state.found, state


FUSION = Method(_prepare, _advance)


def _advanced(state: State, frame: Features, elapsed: float) -> State:
    ages, settings = state.ages.later(elapsed), frame.settings
    if settings.of_map != state.settings.of_map or differs(frame.signature, state.signature):
        ages = ages._replace(change=0.0)
        state = state._replace(signature=frame.signature, settings=settings)
    elif state.ages.are_held(elapsed, state.key.has_movers):
        return state._replace(ages=ages)
    if size_of(frame.small) != size_of(state.key.grey):
        ages, key = ages._replace(appearance=inf), state.key.resized(size_of(frame.small))
        state = state._replace(expected=Expectation.of(key), measured=None)
    state = state._replace(ages=ages)
    if state.measured and not settings.is_thorough:
        flow, before = state.measured
        if still_fits(before, state.expected.surprise(frame.grey, flow), ages):
            return _between_keys(state, frame, flow)
    flow = optical_flow(state.key.grey, frame.grey)
    surprise = state.expected.surprise(frame.grey, flow)
    is_key, is_new = networks_due(surprise, ages, settings.is_thorough)
    if is_key:
        return _at_key(state, frame, flow, is_new)
    measured = (flow, surprise) if is_calm(surprise) else None
    return _between_keys(state._replace(measured=measured), frame, flow)


def _at_key(state: State, frame: Features, flow: Flow, is_new: bool) -> State:
    appearance = frame.appearance() if is_new else state.key.appearance.warped(flow.vectors)
    key = state.key.next(frame.small, frame.grey, flow, appearance, state.ages.key)
    found = _found(key, frame, _panned(state.key_pan, key, flow))
    ages = Ages(0.0, 0.0 if is_new else state.ages.appearance, state.ages.change)
    return State(Expectation.of(key), ages, state.signature, found, found.pan, state.settings)


def _between_keys(state: State, frame: Features, flow: Flow) -> State:
    key = state.key
    saliency = Lazy(lambda: _upsampled(warp(key.memory.maps, flow.vectors), frame))
    pan = _panned(state.key_pan, key, flow)
    return state._replace(found=Found(saliency, frame.picture, state.found.key, flow.vectors, pan))


def _found(key: KeyFrame, frame: Features, pan: tuple[float, float]) -> Found:
    """On a key frame."""
    saliency = Lazy(partial(_upsampled, key.memory.maps, frame))
    return Found(saliency, frame.picture, Lazy(partial(_key_view, key, frame)), None, pan)


def _panned(pan: tuple[float, float], key: KeyFrame, flow: Flow) -> tuple[float, float]:
    """`pan`, and how far most of the background has moved since."""
    if key.is_camera_fixed:
        return pan
    is_background = key.memory.maps[_SPARSE].max(axis=2) < 0
    if not is_background.any():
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
