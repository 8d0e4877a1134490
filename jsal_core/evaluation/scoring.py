"""Scoring settings over a whole data set."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ..box import Box
from ..errors import SettingError, SourceError
from ..imaging.arrays import Bytes, Floats, Mask, Picture, size_of
from ..imaging.resizing import limited, resized, shrunk
from ..locator import Locator
from ..media.frame import Frame
from ..reframing import LookAhead, Reframer
from ..rendering.style import DEFAULT_ASPECT, parse_aspect
from ..runtime.processes import map_files
from ..runtime.threads import CORES, check_stop, parallel_map
from ..settings import PARAMETERS, Settings
from .masks import read_map, read_mask
from .metrics import f_measure, fraction_inside, score_frame
from .pairing import Case, DataSet
from .predictions import result_of_baseline, result_of_prediction
from .timing import milliseconds_per_frame

TITLES = {
    "adaptive_f": "adaptive F",
    "max_f": "max F",
    "mae": "MAE",
    "j": "J",
    "corloc": "CorLoc",
    "kept": "kept",
    "id_changes": "id changes",
    "ms_per_frame": "ms/frame",
}


_SAMPLE_SIDE = 256


class Sample(NamedTuple):
    """One frame, small, for a contact sheet."""

    picture: Picture
    truth: Bytes
    map: Bytes


class _Options(NamedTuple):
    aspect: Fraction
    roi: Box | None
    baseline: str | None


@dataclass(frozen=True)
class CaseScores:
    """One picture's or one video's scores."""

    source: str
    figures: Mapping[str, float]  # those of `TITLES` but for the time, and "box_iou"
    frames: Mapping[int, Mapping[str, float]]  # by index: `FrameScore.figures`
    sample: Sample | None = None


@dataclass(frozen=True)
class Scores:
    """Means over the cases, each case being the mean over its frames."""

    settings: Settings
    cases: Sequence[CaseScores]
    figures: Mapping[str, float]  # keyed as `TITLES`
    precision: Floats
    recall: Floats

    @property
    def count(self) -> int:
        return len(self.cases)

    @property
    def samples(self) -> dict[str, Sample]:
        return {case.source: case.sample for case in self.cases if case.sample}

    def headline(self, swept: str = "method") -> str:
        """The figure to judge a setting by. Adaptive F is of the map, so it ignores the box's."""
        return "j" if "kept" in self.figures or PARAMETERS[swept].shapes_box else "adaptive_f"


def evaluate(
    data: DataSet,
    candidates: Sequence[Settings],
    *,
    aspect: Fraction = parse_aspect(DEFAULT_ASPECT),  # noqa: B008
    roi: Box | None = None,
    baseline: str | None = None,
    timed: bool = True,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Scores]:
    """Score each of `candidates`, on all cores. Bad files are added to `data.problems`.

    With a `baseline`, its maps are scored, and the settings only turn them into objects.
    `on_progress` is told, on any thread, how many frames are done, of how many.
    Cancel it with `threads.stopping_on`.
    """

    # A case's frames are read once for all candidates, unless that would leave cores idle.
    places = list(range(len(candidates)))
    groups = [[place] for place in places] if len(data.cases) < CORES else [places]
    tasks = [(case, {i: candidates[i] for i in group}) for case in data.cases for group in groups]
    frame_count, done = sum(max(case.truth) + 1 for case, _ in tasks), count(1)

    def on_frame() -> None:
        on_progress(next(done), frame_count)

    options = _Options(aspect, roi, baseline)
    are_stills = all(not case.source.is_timed for case in data.cases)
    if are_stills:
        files = [case.source.files[0] for case in data.cases]
        outcomes = map_files(partial(_score_case, options, None), tasks, files)
    else:
        outcomes = parallel_map(partial(_score_case, options, on_frame), tasks)
    totals = [_Means() for _ in candidates]
    cases: list[list[CaseScores]] = [[] for _ in candidates]
    with closing(outcomes):
        for outcome in outcomes:
            if isinstance(outcome, SourceError):
                if str(outcome) not in data.problems[-1:]:  # each group of a case meets it
                    data.problems.append(str(outcome))
            else:
                for place, (means, case) in outcome.items():
                    totals[place].add(**means)
                    cases[place] += [case] if case.frames else []
            if are_stills:
                on_frame()
    if not cases[0]:
        raise SourceError("\n".join([*data.problems, "nothing could be scored"]))
    if timed and data.cases[0].predictions is None:
        for total, time in zip(
            totals, milliseconds_per_frame(data.cases, candidates, roi, baseline), strict=True
        ):
            total.add(ms_per_frame=time)
    return [_scores(*parts) for parts in zip(candidates, totals, cases, strict=True)]


_Finished = tuple[dict[str, Any], CaseScores]  # a case's means, with its curves, and its scores


class _Means:
    def __init__(self) -> None:
        self._sums: dict[str, Any] = defaultdict(float)
        self._counts: dict[str, int] = defaultdict(int)

    def add(self, **values: Any) -> None:
        for name, value in values.items():
            self._sums[name] = self._sums[name] + value
            self._counts[name] += 1

    def means(self) -> dict[str, Any]:
        return {name: total / self._counts[name] for name, total in self._sums.items()}


class _CaseRun:
    """One candidate's pass through one case."""

    def __init__(self, case: Case, settings: Settings, options: _Options) -> None:
        aspect, roi, self._baseline = options
        self._sampled = sorted(case.truth)[len(case.truth) // 2] if case.is_sampled else None
        self._sample: Sample | None = None
        self._predictions, self._is_video = case.predictions, case.source.is_timed
        self._has_labels, self._locator = case.has_labels, Locator(settings, roi=roi)
        self._crops: LookAhead[Mask | None] = LookAhead(Reframer(aspect, even=True))
        self._means = _Means()
        self._name = case.source.name
        self._frames: dict[int, Mapping[str, float]] = {}
        self._main_id: int | None = None
        self._id_changes = 0

    def see(self, frame: Frame, truth: Mask | None) -> None:
        locator, is_first = self._locator, frame.index == 0
        if self._baseline:
            result = result_of_baseline(
                self._baseline, frame.image, locator.settings, locator.roi, is_first
            )
        elif self._predictions is None:
            result = locator.update(frame.image, frame.time, copy=False)
        elif frame.index in self._predictions:
            saliency = read_map(
                self._predictions[frame.index], size_of(frame.image), self._has_labels
            )
            result = result_of_prediction(saliency, locator.settings, is_first)
        else:
            return
        if frame.index == self._sampled and truth is not None:
            size = limited(result.size, _SAMPLE_SIDE)
            mask = resized(truth * np.uint8(255), size)
            self._sample = Sample(shrunk(frame.image, size), mask, result.saliency_at(size))
        if self._is_video:
            truth = truth if truth is not None and truth.any() else None
            self._add_crops(self._crops.push(truth, result, frame.time))
            if result.objects:
                self._id_changes += self._main_id not in (None, result.objects[0].id)
                self._main_id = result.objects[0].id
        if truth is not None:
            score = score_frame(result, truth)
            self._frames[frame.index] = score.figures
            self._means.add(precision=score.map.precision, recall=score.map.recall)
            self._means.add(**score.figures, corloc=float(score.box_iou > 0.5))

    def finish(self) -> _Finished:
        self._add_crops(self._crops.finish())
        if self._is_video and self._predictions is None and not self._baseline:
            self._means.add(id_changes=self._id_changes)
        means = self._means.means()
        figures = _figures(means, (*TITLES, "box_iou")) if self._frames else {}
        return means, CaseScores(self._name, figures, self._frames, self._sample)

    def _add_crops(self, crops: list[tuple[Mask | None, Box]]) -> None:
        for truth, crop in crops:
            if truth is not None:
                self._means.add(kept=fraction_inside(crop, truth))


def _score_case(
    options: _Options,
    on_frame: Callable[[], None] | None,
    task: tuple[Case, dict[int, Settings]],
) -> dict[int, _Finished] | SourceError:
    """Each candidate's means over the case's frames."""
    case, candidates = task
    runs = {place: _CaseRun(case, settings, options) for place, settings in candidates.items()}
    last, unread = max(case.truth), set(case.truth)
    try:
        with closing(case.source.frames()) as frames:
            for frame in frames:
                unread.discard(frame.index)
                annotation = case.truth.get(frame.index)
                truth = None if annotation is None else read_mask(annotation, size_of(frame.image))
                for run in runs.values():
                    check_stop()
                    run.see(frame, truth)
                if on_frame:
                    on_frame()
                # A source reports damage at its end, so stop early only if all is well so far.
                if frame.index >= last and not unread and last < len(case.source.times()) - 1:
                    break
    except SourceError as error:
        return error
    except SettingError as error:
        return SourceError(f"{case.source.name}: {error}")
    if unread:
        return SourceError(f"{case.source.name}: frame {min(unread)} could not be read")
    return {place: run.finish() for place, run in runs.items()}


def _scores(settings: Settings, total: _Means, cases: list[CaseScores]) -> Scores:
    means = total.means()
    return Scores(settings, cases, _figures(means, TITLES), means["precision"], means["recall"])


def _figures(means: dict[str, Any], names: Iterable[str]) -> dict[str, float]:
    means = {**means, "max_f": f_measure(means["precision"], means["recall"]).max()}
    return {name: float(means[name]) for name in names if name in means}
