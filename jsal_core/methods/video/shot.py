"""Fusion on video: the frames of one shot in, and for each a map and whether anything is there."""

from math import exp
from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Bytes, Floats, Picture, size_of
from ...imaging.resizing import resized, shrunk
from ...imaging.smoother import Smoother
from ...settings import PARAMETERS, Settings
from ..fusion import appearance, finish
from ..stages import Stages
from .motion import measure_motion
from .motion_grid import grid_for, ramp
from .temporal import Memory, Observation, fitted_combiners, infer

_EDGE_SCALE = 0.04
_LARGE = 16  # times the pixels of the grey frame
_MAP_SETTINGS = tuple(name for name, parameter in PARAMETERS.items() if not parameter.shapes_box)

_NO_CONTRAST, _PLAIN_CONTRAST = 3, 13  # CIELAB, between the likely object and the border
_PRESENCE_TIME = 0.15  # seconds

_SETTLED = 1.0  # seconds without change after which the map is held
_FAINTEST_CHANGE = 5  # 8-bit levels
_NOISE_SPANS = 5  # noise alone stays within this many mean changes
_LOUDEST_NOISE = 3  # a larger mean change is the whole picture moving


class Sight(NamedTuple):
    """What one frame gives by itself."""

    guide: Picture  # on the grid
    grey: Bytes  # at twice the grid's size
    looks: Floats  # the probability from appearance alone, at its own size
    presence: float  # 0 if nothing stands out, 1 if something plainly does

    @classmethod
    def of(
        cls, picture: Picture, settings: Settings, stages: Stages | None = None, first: bool = False
    ) -> "Sight":
        width, height = grid_for(size_of(picture))
        fine = shrunk(picture, (2 * width, 2 * height))
        # A first frame's map is that of `saliency`. Later, a large frame is read only once.
        is_read_once = not first and picture.size > _LARGE * fine.size
        alone = appearance(fine if is_read_once else picture, settings, stages)
        return cls(
            cv2.resize(fine, (width, height)),
            cv2.cvtColor(fine, cv2.COLOR_BGR2GRAY),
            alone.probability,
            ramp(alone.contrast, _NO_CONTRAST, _PLAIN_CONTRAST),
        )

    def first_memory(self) -> Memory:
        return Memory.first(self.guide, resized(self.looks, size_of(self.guide)))

    def after(self, grey: Bytes, elapsed: float, retuned: bool = False) -> Observation:
        """This frame with its motion since the one whose `grey` is given."""
        smoother = Smoother(self.guide, _EDGE_SCALE)
        looks = resized(self.looks, size_of(self.guide))
        motion = measure_motion(grey, self.grey, smoother, looks)
        return Observation(self.guide, smoother, looks, motion, elapsed, retuned)


class Shot(NamedTuple):
    """The outcome of one frame, and all that the next needs. Its arrays are never written to."""

    saliency: Bytes
    presence: float  # 0..1: that the map's bright parts are objects at all
    settings: Settings
    grey: Bytes
    memory: Memory
    anchor: Floats  # the scene when it last changed
    rested: float  # seconds since then


def video_map(
    picture: Picture, settings: Settings, shot: Shot | None, elapsed: float, stages: Stages | None
) -> Shot:
    """Continue `shot` with a picture taken `elapsed` seconds later, or begin one with it."""
    sight = Sight.of(picture, settings, stages, first=shot is None)
    guide, grey, looks, presence = sight
    spots = cv2.resize(guide, None, fx=0.5, fy=0.5).astype(np.float32)
    if shot is None:
        saliency = finish(looks, picture, settings, stages)
        return Shot(saliency, presence, settings, grey, sight.first_memory(), spots, _SETTLED)

    retuned = settings is not shot.settings and any(
        getattr(settings, name) != getattr(shot.settings, name) for name in _MAP_SETTINGS
    )
    seen = sight.after(shot.grey, elapsed, retuned)
    probability, memory = infer(shot.memory, seen, fitted_combiners(), stages)
    saliency = finish(resized(probability, size_of(looks)), picture, settings, stages)
    # An object is there as soon as it is seen, and gone only once it has stayed away.
    presence = max(presence, memory.proof, shot.presence * exp(-elapsed / _PRESENCE_TIME))
    if _differs(spots, shot.anchor):
        return Shot(saliency, presence, settings, grey, memory, spots, 0.0)
    if shot.rested >= _SETTLED and not retuned:
        # Noise is no news: a scene at rest keeps its map, which would otherwise shimmer.
        saliency, presence = shot.saliency, shot.presence
    return Shot(saliency, presence, settings, grey, memory, shot.anchor, shot.rested + elapsed)


def _differs(spots: Floats, anchor: Floats) -> bool:
    """Whether any spot has changed by more than noise and exposure explain."""
    exposure = (spots.sum() + 1) / (anchor.sum() + 1)
    change = cv2.absdiff(spots, np.minimum(anchor * exposure, 255))
    noise = min(float(change.mean()), _LOUDEST_NOISE)
    return bool(change.max() > _FAINTEST_CHANGE + _NOISE_SPANS * noise)
