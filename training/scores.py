"""Scores the shipped weights on the validation sets: `python -m training.scores DATA`.

It uses `jsal eval`'s code, and needs no PyTorch.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import mean

import cv2
import numpy as np

from jsal_core import Locator, Settings, load_preset, read_frames
from jsal_core.evaluation.pairing import DataSet, open_data_set
from jsal_core.evaluation.scoring import TITLES, evaluate

from .data import HELD_OUT_VIDEOS, Data, read

_FIRST_SCORED_FRAME = 10  # of a fixed camera's sequence


def pictures(folder: Path, settings: Settings) -> str:
    return _figures(open_data_set(folder / "images", folder / "masks"), settings)


def held_out_videos(folder: Path, settings: Settings) -> str:
    cases = open_data_set(folder / "videos", folder / "masks").cases
    held_out = [case for case in cases if Path(case.source.name).stem in HELD_OUT_VIDEOS]
    return _figures(DataSet(held_out), settings)


def fixed_camera_f1(video: Path, masks: Path, settings: Settings) -> float:
    """F1 of `moving_only`'s map over all scored frames. The truth's grey rim is left out."""
    locator, counts = Locator(replace(settings, moving_only=True)), np.zeros(2)
    for frame in read_frames(video):
        result = locator.update(frame.image, frame.time, copy=False)
        file = masks / f"{frame.index:05d}.png"
        if frame.index >= _FIRST_SCORED_FRAME and file.exists():
            levels = read(file, cv2.IMREAD_GRAYSCALE)
            truth = levels == 255
            found = (result.saliency > 127) & (truth | (levels == 0))
            counts += 2 * np.count_nonzero(found & truth), found.sum() + truth.sum()
    return float(counts[0] / counts[1])


def empty_fraction(files: list[Path], settings: Settings) -> float:
    """The fraction of these pictures in which no object is reported."""
    return mean(not Locator(settings).update(read(file)).objects for file in files)


def report(root: Path, settings: Settings) -> None:
    for name in ("DUTS-tune", "portraits"):
        print(f"{name}: {pictures(root / name, settings)}", flush=True)
    print(f"held-out DAVIS: {held_out_videos(root / 'DAVIS-train', settings)}", flush=True)
    scores = [
        fixed_camera_f1(video, root / "fixed-camera" / "masks" / video.stem, settings)
        for video in sorted((root / "fixed-camera" / "videos").iterdir())
    ]
    print(f"fixed cameras, moving only: F1 {mean(scores):.3f}")
    rooms = empty_fraction(Data(root).room_files(held_out=True), settings)
    objects = empty_fraction(sorted((root / "DUTS-tune" / "images").iterdir()), settings)
    print(f"no object: {rooms:.1%} of held-out rooms, {objects:.1%} of DUTS-tune")


def _figures(data: DataSet, settings: Settings) -> str:
    (scores,) = evaluate(data, [settings])
    return ", ".join(f"{TITLES[name]} {value:.3f}" for name, value in scores.figures.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--preset", type=load_preset, default=Settings())
    arguments = parser.parse_args()
    report(arguments.data, arguments.preset)
