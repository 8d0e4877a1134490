"""Scores the shipped weights on the validation sets: `python -m training.scores DATA [SET...]`.

It runs the library as a user would, and needs no PyTorch.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

import cv2
import motmetrics
import numpy as np

from jsal_core import Box, Locator, Settings, load_preset, read_frames
from jsal_core.evaluation.metrics import mask_iou
from jsal_core.evaluation.pairing import DataSet, open_data_set
from jsal_core.evaluation.scoring import TITLES, evaluate

from .data import HELD_OUT_VIDEOS, Data, read, true_boxes
from .selection_scores import clicked_things, followed_pedestrians, followed_videos

Figures = dict[str, float]

_FIRST_SCORED_FRAME = 10  # of a fixed camera's sequence
_CONTOUR_REACH = 0.008  # of the diagonal, as in DAVIS


def salient_objects(root: Path, settings: Settings) -> Figures:
    folder = root / "DUTS-tune"
    figures = _evaluated(open_data_set(folder / "images", folder / "masks"), settings)
    return figures | {"no object": _empty_fraction(sorted((folder / "images").iterdir()), settings)}


def portraits(root: Path, settings: Settings) -> Figures:
    pairs = [
        (Locator(settings).update(image).mask, mask > 127)
        for image, mask in Data(root).samples("portraits")
    ]
    return {
        "IoU": mean(mask_iou(*pair) for pair in pairs),
        "contour F": mean(contour_f(*pair) for pair in pairs),
    }


def rooms(root: Path, settings: Settings) -> Figures:
    return {"no object": _empty_fraction(Data(root).room_files(held_out=True), settings)}


def street(root: Path, settings: Settings) -> Figures:
    """F1 of the objects against the people, a match being a mask IoU over 0.5."""
    matches = objects = people = 0
    for image, labels in Data(root).samples("street"):
        result = Locator(settings).update(image)
        masks = [result.mask_of(found.id) for found in result.objects]
        truths = [labels == label for label in np.unique(labels)[1:]]
        matches += sum(any(mask_iou(mask, truth) > 0.5 for mask in masks) for truth in truths)
        objects, people = objects + len(masks), people + len(truths)
    precision, recall = matches / max(objects, 1), matches / people
    return {"F1": 2 * matches / (objects + people), "precision": precision, "recall": recall}


def held_out_videos(root: Path, settings: Settings) -> Figures:
    folder = root / "DAVIS-train"
    cases = open_data_set(folder / "videos", folder / "masks").cases
    return _evaluated(
        DataSet([c for c in cases if Path(c.source.name).stem in HELD_OUT_VIDEOS]), settings
    )


def fixed_cameras(root: Path, settings: Settings) -> Figures:
    """F1 of `moving_only`'s map over all scored frames. The truth's grey rim is left out."""
    figures = {}
    for video in sorted((root / "fixed-camera" / "videos").iterdir()):
        counts = np.zeros(2)
        for frame, result in Locator(replace(settings, moving_only=True)).update_all(
            read_frames(video)
        ):
            file = root / "fixed-camera" / "masks" / video.stem / f"{frame.index:05d}.png"
            if frame.index >= _FIRST_SCORED_FRAME and file.exists():
                levels = read(file, cv2.IMREAD_GRAYSCALE)
                truth = levels == 255
                found = (result.saliency > 127) & (truth | (levels == 0))
                counts += 2 * np.count_nonzero(found & truth), found.sum() + truth.sum()
        figures[video.stem] = float(counts[0] / counts[1])
    return {"F1": mean(figures.values())} | figures


def pedestrians(root: Path, settings: Settings) -> Figures:
    """IDF1 and MOTA with `moving_only`, at a box IoU of 0.5; the means over the videos."""
    scores = []
    for video in sorted((root / "pedestrians").glob("*.mp4")):
        results = Locator(replace(settings, moving_only=True)).update_all(read_frames(video))
        found = ({one.id: one.box for one in result.objects} for _, result in results)
        scores.append(tracking_scores(true_boxes(video), found))
    return {name: mean(one[name] for one in scores) for name in ("IDF1", "MOTA")}


def tracking_scores(truths: Sequence[dict[int, Box]], found: Iterator[dict[int, Box]]) -> Figures:
    events = motmetrics.MOTAccumulator(auto_id=True)
    for truth, ours in zip(truths, found, strict=False):
        ious = np.array([[one.iou(other) for other in ours.values()] for one in truth.values()])
        events.update(list(truth), list(ours), np.where(ious >= 0.5, 1 - ious, np.nan))
    names = "idf1", "mota", "num_false_positives", "num_misses", "num_switches"
    scores = motmetrics.metrics.create().compute(events, metrics=names, return_dataframe=False)
    return {name.upper(): float(value) for name, value in scores.items()}


def contour_f(found: np.ndarray, truth: np.ndarray) -> float:
    """DAVIS's boundary measure: the F1 of two outlines that match within a small distance."""
    reach = np.ceil(_CONTOUR_REACH * np.hypot(*truth.shape))
    ours, theirs = (
        cv2.dilate(m.view(np.uint8), np.ones((2, 2), np.uint8), anchor=(0, 0))
        > cv2.erode(m.view(np.uint8), np.ones((2, 2), np.uint8), anchor=(0, 0))
        for m in (found, truth)
    )
    if not (ours.any() and theirs.any()):
        return float(ours.any() == theirs.any())
    precision, recall = (
        np.mean(
            cv2.distanceTransform((~other).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[one]
            <= reach
        )
        for one, other in ((ours, theirs), (theirs, ours))
    )
    return float(2 * precision * recall / max(precision + recall, 1e-9))


def _empty_fraction(files: list[Path], settings: Settings) -> float:
    return mean(not Locator(settings).update(read(file)).objects for file in files)


def _evaluated(data: DataSet, settings: Settings) -> Figures:
    (scores,) = evaluate(data, [settings], timed=False)
    return {TITLES[name]: value for name, value in scores.figures.items()}


SETS: dict[str, Callable[[Path, Settings], Figures]] = {
    "DUTS-tune": salient_objects,
    "portraits": portraits,
    "rooms": rooms,
    "street": street,
    "DAVIS-train": held_out_videos,
    "fixed-camera": fixed_cameras,
    "pedestrians": pedestrians,
    "things": clicked_things,
    "DAVIS-followed": followed_videos,
    "one-of-many": followed_pedestrians,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"by default {', '.join(SETS)}")
    parser.add_argument("--preset", type=load_preset, default=Settings())
    arguments = parser.parse_args()
    for name in arguments.sets or SETS:
        figures = SETS[name](arguments.data, arguments.preset)
        print(json.dumps({name: {key: round(v, 3) for key, v in figures.items()}}), flush=True)


if __name__ == "__main__":
    main()
