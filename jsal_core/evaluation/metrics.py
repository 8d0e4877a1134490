"""The scores of one frame against its mask."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..box import Box
from ..imaging.arrays import Bytes, Floats, Mask
from ..result import Result

BETA_SQUARED = 0.3
_LEVELS = np.arange(256)


@dataclass(frozen=True)
class MapScore:
    """`precision[c]` and `recall[c]` are those of the pixels at level c or above."""

    adaptive_f: float
    mae: float
    precision: Floats
    recall: Floats


@dataclass(frozen=True)
class FrameScore:
    map: MapScore
    j: float  # the IoU of the main object's mask
    box_iou: float

    @property
    def figures(self) -> dict[str, float]:
        return {
            "adaptive_f": self.map.adaptive_f,
            "mae": self.map.mae,
            "j": self.j,
            "box_iou": self.box_iou,
        }


def score_frame(result: Result, truth: Mask) -> FrameScore:
    box_iou = result.box.iou(bounding_box(truth)) if result.box else 0.0
    return FrameScore(score_map(result.saliency, truth), mask_iou(result.mask, truth), box_iou)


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
