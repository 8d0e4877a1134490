"""The scores of one frame against its mask."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..box import Box
from ..imaging.arrays import Bytes, Floats, Mask

BETA_SQUARED = 0.3
_LEVELS = np.arange(256)


@dataclass(frozen=True)
class MapScore:
    """`precision[c]` and `recall[c]` are those of the pixels at level c or above."""

    adaptive_f: float
    mae: float
    precision: Floats
    recall: Floats


def score_map(saliency: Bytes, truth: Mask) -> MapScore:
    everywhere, inside = (
        cv2.calcHist([saliency], [0], mask, [256], [0, 256]).ravel().astype(float)
        for mask in (None, truth.view(np.uint8))
    )
    found, right = everywhere[::-1].cumsum()[::-1], inside[::-1].cumsum()[::-1]
    precision, recall = right / np.maximum(found, 1), right / max(right[0], 1)
    cut = min(int(np.ceil(2 * (everywhere @ _LEVELS) / saliency.size)), 255)
    error = (everywhere - inside) @ _LEVELS + inside @ (255 - _LEVELS)
    adaptive_f = float(f_measure(precision, recall)[cut])
    return MapScore(adaptive_f, float(error / (255 * saliency.size)), precision, recall)


def f_measure(precision: Floats, recall: Floats) -> Floats:
    weighted = np.maximum(BETA_SQUARED * precision + recall, 1e-12)
    return (1 + BETA_SQUARED) * precision * recall / weighted


def mask_iou(found: Mask, truth: Mask) -> float:
    union = np.count_nonzero(found | truth)
    return float(np.count_nonzero(found & truth) / union) if union else 1.0


def bounding_box(mask: Mask) -> Box:
    return Box(*cv2.boundingRect(mask.view(np.uint8)))


def fraction_inside(crop: Box, truth: Mask) -> float:
    inside = truth[crop.y : crop.y + crop.height, crop.x : crop.x + crop.width]
    return float(np.count_nonzero(inside) / np.count_nonzero(truth))
