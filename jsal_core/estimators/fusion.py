"""Fusion: many cheap cues on a tiny grid, combined in two rounds and joint-upsampled.

`docs/fusion.md` explains the cues and what each is worth.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import to_lab
from ..pictures import Bytes, Floats, Picture, limited, resized, scaled, shrunk, size_of
from ..settings import Settings
from ..stages import Stages, record
from ..upsampling import Smoother
from . import grid
from .bars import inside_bars
from .combiner import Combiner, fitted_rounds, sigmoid
from .cues import Scene, stacked
from .floor import visibility
from .patch import patch_estimate
from .pixel import colour_distance

GUIDE_SIDE = 128
_MAP_SIDE = 256
_PIXEL_SIDE = 320  # what `downscale` is relative to
_STRENGTH = 200.0
_ON_BARS = -12.0  # log-odds
_CALIBRATION = 1.0, 0.0
_STEEPNESS = 2.5

_LEVELS = np.linspace(0, 1, 256)
_STEEPER = _LEVELS**_STEEPNESS / (_LEVELS**_STEEPNESS + (1 - _LEVELS) ** _STEEPNESS)
_STEEPER = np.rint(255 * _STEEPER).astype(np.uint8)


@dataclass(frozen=True)
class Appearance:
    """What one picture, taken alone, says about where its object is."""

    guide: Picture  # the picture at most GUIDE_SIDE long, at its true aspect
    lab: Floats  # the guide's CIELAB planes
    smoother: Smoother  # on the guide
    probability: Floats  # of each guide pixel being object, 0..1; zero under the floor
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
    first, second = rounds or fitted_rounds()
    guide = shrunk(picture, limited(size_of(picture), GUIDE_SIDE))
    lab, smoother = to_lab(guide), Smoother(guide)
    inside = inside_bars(guide)
    content = np.ascontiguousarray(guide[inside])
    whole = picture if content.shape == guide.shape else content
    scene = survey(whole, content, np.ascontiguousarray(lab[:, *inside]), settings, stages)

    cues = stacked(scene.cues)
    guess = first.log_odds(cues)
    estimate = second.log_odds(np.concatenate((cues, stacked(scene.context(guess)))))
    likely = sigmoid(estimate)
    record(stages, "First guess", sigmoid(guess))
    record(stages, "Second guess", likely)

    log_odds = np.full(guide.shape[:2], _ON_BARS, np.float32)
    log_odds[inside] = resized(estimate, size_of(content))
    log_odds = smoother.upsample(log_odds, _STRENGTH)
    slope, offset = _CALIBRATION
    probability = sigmoid(slope * log_odds + offset) * visibility(content)
    record(stages, "Appearance", probability)
    contrast = float(np.vdot(likely, scene.barrier) / (likely.sum() + 1e-6))
    return Appearance(guide, lab, smoother, probability, contrast)


def survey(
    picture: Picture, guide: Picture, lab: Floats, settings: Settings, stages: Stages | None = None
) -> Scene:
    """The cues of a picture, given its guide and the guide's CIELAB."""
    size = scaled(size_of(guide), settings.downscale * _PIXEL_SIDE / max(size_of(guide)))
    small = shrunk(guide if max(size) <= GUIDE_SIDE else picture, size)
    pixel = colour_distance(small, settings, stages)
    return Scene(guide, lab, pixel, patch_estimate(guide, settings, stages), stages)


def finish(
    probability: Floats, picture: Picture, settings: Settings, stages: Stages | None = None
) -> Bytes:
    """The 8-bit map for a probability at the guide's size; it is stretched to cover the picture."""
    size = limited(size_of(picture), _MAP_SIDE)
    return cv2.LUT(resized(cv2.convertScaleAbs(probability, alpha=255), size), _STEEPER)
