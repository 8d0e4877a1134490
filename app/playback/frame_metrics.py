"""One frame's scores against its annotation."""

from typing import NamedTuple

from jsal_core.evaluation.metrics import MapScore, bounding_box, mask_iou, score_map
from jsal_core.imaging.arrays import Mask
from jsal_core.result import Result


class FrameMetrics(NamedTuple):
    map: MapScore
    mask_iou: float
    box_iou: float


def frame_metrics(result: Result, truth: Mask) -> FrameMetrics:
    box_iou = result.box.iou(bounding_box(truth)) if result.box else 0.0
    return FrameMetrics(score_map(result.saliency, truth), mask_iou(result.mask, truth), box_iou)
