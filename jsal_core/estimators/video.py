"""Fusion on video: the frames of one shot in, a map for each out."""

from typing import NamedTuple

import cv2
import numpy as np

from ..pictures import Bytes, Floats, Picture, resized, shrunk, size_of
from ..settings import PARAMETERS, Settings
from ..stages import Stages
from ..upsampling import Smoother
from .fusion import appearance, finish
from .motion_grid import grid_for
from .motion import measure_motion
from .temporal import Memory, Observation, fitted_combiners, infer

EDGE_SCALE = 0.04
_MAP_SETTINGS = tuple(name for name, parameter in PARAMETERS.items() if not parameter.shapes_box)
_SETTLED = 1.0  # seconds without change after which the map is held
_FAINTEST_CHANGE = 5  # 8-bit levels
_NOISE_SPANS = 5


class Shot(NamedTuple):
    """What fusion hands from one frame to the next. Its arrays are never written to."""

    settings: Settings
    saliency: Bytes
    grey: Bytes
    memory: Memory
    anchor: Picture  # the scene when it last changed
    rested: float  # seconds since then


def reduced(picture: Picture) -> tuple[Picture, Bytes]:
    """The picture on the grid, and in grey at twice that size."""
    width, height = grid_for(size_of(picture))
    fine = shrunk(picture, (2 * width, 2 * height))
    return cv2.resize(fine, (width, height)), cv2.cvtColor(fine, cv2.COLOR_BGR2GRAY)


def video_map(
    picture: Picture, settings: Settings, shot: Shot | None, elapsed: float, stages: Stages | None
) -> Shot:
    """Continue `shot` with a picture taken `elapsed` seconds later, or begin one with it."""
    alone = appearance(picture, settings, stages).probability
    guide, grey = reduced(picture)
    looks = resized(alone, size_of(guide))
    if shot is None:
        saliency = finish(alone, picture, settings, stages)
        return Shot(settings, saliency, grey, Memory.first(guide, looks), guide, _SETTLED)

    retuned = settings is not shot.settings and any(
        getattr(settings, name) != getattr(shot.settings, name) for name in _MAP_SETTINGS
    )
    smoother = Smoother(guide, EDGE_SCALE)
    motion = measure_motion(shot.grey, grey, smoother)
    seen = Observation(guide, smoother, looks, motion, elapsed, retuned)
    probability, memory = infer(shot.memory, seen, fitted_combiners(), stages)
    saliency = finish(resized(probability, size_of(alone)), picture, settings, stages)
    if _differs(guide, shot.anchor):
        return Shot(settings, saliency, grey, memory, guide, 0.0)
    # Noise is no news: a scene at rest keeps its map, which would otherwise shimmer.
    if shot.rested >= _SETTLED and not retuned:
        saliency = shot.saliency
    return Shot(settings, saliency, grey, memory, shot.anchor, shot.rested + elapsed)


def _differs(guide: Picture, anchor: Picture) -> bool:
    """Whether any spot has changed by more than noise and exposure explain."""
    now, then = _spots(guide), _spots(anchor)
    change = cv2.absdiff(now, then * np.float32((now.sum() + 1) / (then.sum() + 1)))
    return bool(change.max() > _FAINTEST_CHANGE + _NOISE_SPANS * change.mean())


def _spots(guide: Picture) -> Floats:
    return cv2.resize(guide, None, fx=0.5, fy=0.5).astype(np.float32)
