"""Fusion: many cheap cues on a tiny grid, combined in two rounds and joint-upsampled.

`docs/fusion.md` explains the cues and what each is worth.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ..imaging.arrays import Bytes, Floats, Picture, size_of
from ..imaging.colour import to_lab
from ..imaging.resizing import limited, resized, shrunk
from ..imaging.smoother import Smoother
from ..settings import Settings
from .bars import inside_bars
from .combiner import Combiner, fitted_rounds, sigmoid
from .cues import Scene, stacked
from .noise_gate import visibility
from .stages import Stages, record

GUIDE_SIDE = 128
_MAP_SIDE = 256
# The guides that one and two `scales` stop at; three go on to the guide, and four to the map.
_COARSE_SIDES = {1: 32, 2: 64}
_MOST_SCALES = 4
_STRENGTH = 200  # of the smoother, at GUIDE_SIDE
_MAP_STRENGTH = 30
_SUREST = 4  # log-odds; a surer background would drown a small object in the smoothing
_THESIS_WEIGHT = 6  # log-odds from the bottom of the thesis's maps to the top
_CALIBRATION = 0.55  # the fitted log-odds are overconfident on unseen pictures, by this factor
_STEEPNESS = 3.5  # of the finished map, which is to show one outline rather than doubt

_LEVELS = np.linspace(0, 1, 256)
_STEEPER = _LEVELS**_STEEPNESS / (_LEVELS**_STEEPNESS + (1 - _LEVELS) ** _STEEPNESS)
_STEEPER = np.rint(255 * _STEEPER).astype(np.uint8)


@dataclass(frozen=True)
class Appearance:
    """What one picture, taken alone, says about where its object is."""

    probability: Floats  # of being object, 0..1, at most GUIDE_SIDE long; zero under the floor
    contrast: float  # CIELAB barrier between the likely object and the border; not normalized


def appearance(
    picture: Picture,
    settings: Settings,
    stages: Stages | None = None,
    rounds: tuple[Combiner, Combiner] | None = None,
) -> Appearance:
    """Estimate the object of a contiguous BGR picture. Pure, and safe on any thread.

    `rounds` replaces the fitted weights, for cross-validation.
    """
    guide = shrunk(picture, limited(size_of(picture), GUIDE_SIDE))
    inside = inside_bars(guide)
    if guide[inside].shape != guide.shape:
        content = appearance(guide[inside].copy(), settings, stages, rounds)
        padded = np.zeros(guide.shape[:2], np.float32)
        padded[inside] = content.probability
        return Appearance(padded, content.contrast)

    smoother = Smoother(guide)
    scene = Scene(picture, guide, to_lab(guide), smoother, settings, stages)
    log_odds = _combined(scene, rounds or fitted_rounds(), stages)
    likely = sigmoid(log_odds)
    contrast = float(np.vdot(likely, scene.barrier) / (likely.sum() + 1e-6))

    log_odds = _upsampled(np.clip(log_odds, -_SUREST, _SUREST), guide, smoother, settings.scales)
    # The thesis's maps bring detail finer than the grid, and give their sliders a direct say.
    log_odds += _THESIS_WEIGHT * (scene.thesis_map - 0.5)
    probability = sigmoid(_CALIBRATION * log_odds) * visibility(guide)
    record(stages, "Appearance", probability)
    return Appearance(probability, contrast)


def finish(
    probability: Floats, picture: Picture, settings: Settings, stages: Stages | None = None
) -> Bytes:
    """The 8-bit map for a probability at the guide's size; it is stretched to cover the picture."""
    size = limited(size_of(picture), _MAP_SIDE)
    if settings.scales == _MOST_SCALES:
        probability = Smoother(shrunk(picture, size)).upsample(probability, _MAP_STRENGTH)
        record(stages, "Upsampled appearance", probability)
    # Enlarged before it is steepened, so that outlines come out crisp.
    return cv2.LUT(resized(cv2.convertScaleAbs(probability, alpha=255), size), _STEEPER)


def _combined(scene: Scene, rounds: tuple[Combiner, Combiner], stages: Stages | None) -> Floats:
    """The log-odds of each cell of the grid."""
    cues = stacked(scene.cues)
    guess = rounds[0].log_odds(cues)
    log_odds = rounds[1].log_odds(np.concatenate((cues, stacked(scene.context(guess)))))
    if stages is not None:
        record(stages, "First guess", sigmoid(guess))
        record(stages, "Second guess", sigmoid(log_odds))
    return log_odds


def _upsampled(log_odds: Floats, guide: Picture, smoother: Smoother, scales: int) -> Floats:
    """`log_odds` at the guide's size, following the edges of as fine a picture as `scales` asks."""
    if scales not in _COARSE_SIDES:
        return smoother.upsample(log_odds, _STRENGTH)
    side = _COARSE_SIDES[scales]
    coarse = Smoother(shrunk(guide, limited(size_of(guide), side)))
    return resized(coarse.upsample(log_odds, _STRENGTH * (side / GUIDE_SIDE) ** 2), size_of(guide))
