"""Fusion: several cheap cues on a tiny picture, combined and joint-upsampled."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..colour import to_lab
from ..pictures import Bytes, Floats, Picture, limited, resized, scaled, shrunk, size_of
from ..settings import Settings
from ..stages import Stages, record
from ..upsampling import Smoother
from .barrier import barrier_distance
from .floor import visibility
from .patch import patch_estimate
from .pixel import colour_distance

GUIDE_SIDE = 96


@dataclass(frozen=True)
class Appearance:
    """What one picture, taken alone, says about where its object is."""

    guide: Picture  # the picture at most GUIDE_SIDE long, at its true aspect
    lab: Floats  # the guide's CIELAB planes
    smoother: Smoother  # on the guide
    probability: Floats  # of each guide pixel being object, 0..1; zero under the floor
    contrast: float  # CIELAB barrier between the likely object and the border; not normalized


def appearance(picture: Picture, settings: Settings, stages: Stages | None = None) -> Appearance:
    """Estimate the object of a contiguous BGR picture. Pure, and safe on any thread."""
    size = limited(size_of(picture), GUIDE_SIDE)
    guide = shrunk(picture, size)
    lab, smoother = to_lab(guide), Smoother(guide)
    barrier = barrier_distance(lab).sum(axis=0)
    record(stages, "Barrier distance", barrier)
    small = shrunk(guide, scaled(size, settings.downscale**0.5))
    estimate = _unit(barrier) + _unit(resized(colour_distance(small, settings, stages), size))
    estimate += 2 * _unit(resized(patch_estimate(guide, settings, stages), size))
    estimate = _unit(smoother.upsample(estimate, 150))
    bins = (guide // 22).astype(np.intp).reshape(-1, 3) @ (144, 12, 1)
    for _ in range(3):
        shares = np.bincount(bins, _sigmoid(estimate).ravel()) / (np.bincount(bins) + 1)
        rescored = shares[bins].reshape(estimate.shape).astype(np.float32)
        estimate = _unit(smoother.upsample(estimate + rescored, 30))
    probability = _sigmoid(estimate) * np.float32(visibility(guide))
    record(stages, "Appearance", probability)
    contrast = float((barrier * probability).sum() / (probability.sum() + 1e-6))
    return Appearance(guide, lab, smoother, probability, contrast)


def finish(
    probability: Floats, picture: Picture, settings: Settings, stages: Stages | None = None
) -> Bytes:
    """The 8-bit map for a probability at the guide's size; it is stretched to cover the picture."""
    return cv2.convertScaleAbs(probability, alpha=255)


def _unit(values: Floats) -> Floats:
    return (values - values.min()) / max(np.ptp(values), np.float32(1e-3))


def _sigmoid(values: Floats) -> Floats:
    return 1 / (1 + np.exp(5 - 10 * values))
