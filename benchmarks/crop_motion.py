"""How calmly the 9:16 crop moves, against the truth's centroid: `crop_motion.py VIDEOS MASKS`."""

import sys
from pathlib import Path

import numpy as np

from jsal_core import Locator
from jsal_core.evaluation.masks import read_mask
from jsal_core.evaluation.pairing import open_data_set
from jsal_core.reframing import LookAhead, Reframer
from jsal_core.rendering.style import DEFAULT_ASPECT, parse_aspect
from jsal_core.runtime.threads import parallel_map


def accelerations(case):
    """The mean absolute acceleration across, of the crop and of the truth, in pixels a frame²."""
    locator, ahead = Locator(), LookAhead(Reframer(parse_aspect(DEFAULT_ASPECT), even=True))
    pairs = []
    for frame in case.source.frames():
        result = locator.update(frame.image, frame.time)
        columns = np.nonzero(read_mask(case.truth[frame.index], result.size))[1]
        pairs += ahead.push(columns.mean() if columns.size else np.nan, result, frame.time)
    paths = np.array([(crop.x, centroid) for centroid, crop in pairs + ahead.finish()])
    return np.nanmean(np.abs(np.diff(paths, 2, axis=0)), axis=0)


if __name__ == "__main__":
    cases = open_data_set(*map(Path, sys.argv[1:3])).cases
    crop, truth = np.mean(list(parallel_map(accelerations, cases)), axis=0)
    print(f"crop {crop:.2f}, truth {truth:.2f} pixels a frame²: {crop / truth:.2f}×")
