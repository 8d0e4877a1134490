"""Timing the analysis on its own, after the scoring, while no other worker runs."""

from collections.abc import Sequence
from contextlib import closing, suppress
from time import perf_counter

from ..box import Box
from ..errors import SourceError
from ..imaging.arrays import size_of
from ..locator import Locator, load_kernels
from ..media.frame import Frame
from ..runtime.threads import check_stop
from ..settings import Settings
from .pairing import Case
from .predictions import result_of_baseline

_PICTURES, _VIDEOS, _FRAMES = 40, 8, 30  # at most: of a set, of a set, and of a video
_MOST_BYTES = 200_000_000  # of frames held at once


def milliseconds_per_frame(
    cases: Sequence[Case], candidates: Sequence[Settings], roi: Box | None, baseline: str | None
) -> list[float]:
    """Each candidate's mean time in `Locator.update` or `baseline`, on cases from all over."""
    is_video = cases[0].source.is_timed
    step = -(-len(cases) // (_VIDEOS if is_video else _PICTURES))
    seconds, count = [0.0] * len(candidates), 0
    for case in cases[::step]:
        frames = [f for f in _first_frames(case) if roi is None or roi.clipped(size_of(f.image))]
        count += len(frames)
        for place, settings in enumerate(candidates):
            if not baseline:
                load_kernels(settings.method, is_video)
            locator, began = Locator(settings, roi=roi), perf_counter()
            for frame in frames:
                check_stop()
                if baseline:
                    result_of_baseline(baseline, frame.image, settings, roi)
                else:
                    locator.update(frame.image, frame.time, copy=False)
            seconds[place] += perf_counter() - began
    return [1000 * total / max(count, 1) for total in seconds]


def _first_frames(case: Case) -> list[Frame]:
    """Decoded beforehand, because a decoder's threads would compete too."""
    frames: list[Frame] = []
    with suppress(SourceError), closing(case.source.frames()) as decoded:  # scoring has named it
        for frame in decoded:
            frames.append(frame)
            if len(frames) == _FRAMES or len(frames) * frame.image.nbytes > _MOST_BYTES:
                break
    return frames
