"""Pairing pictures, videos and predictions with their masks."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

from ..box import Box
from ..errors import SourceError
from ..media.files import VIDEO_SUFFIXES
from ..media.folder import Stills, list_folder
from ..media.frame import Source
from ..media.sources import open_source
from .masks import is_dark

_FRAME_FOLDER_RATE = 24.0  # as in DAVIS


@dataclass(frozen=True)
class Case:
    """One still or one video, with masks (or drawn boxes) by frame index."""

    source: Source
    truth: Mapping[int, Path | Box]
    predictions: Mapping[int, Path] | None = None
    has_labels: bool = False  # the predictions' grey levels number the objects, as 0 and 1 do
    is_sampled: bool = False  # its scores keep a small picture of one frame


@dataclass
class DataSet:
    """What can be scored, and a line for each file that cannot."""

    cases: list[Case] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        """Every file that scoring reads."""
        groups = (
            (*c.source.files, *c.truth.values(), *(c.predictions or {}).values())
            for c in self.cases
        )
        return [file for group in groups for file in group if isinstance(file, Path)]

    def spread(self, count: int) -> set[str]:
        """The names of this many sources, spread evenly over the set."""
        return {case.source.name for case in self.cases[:: -(-len(self.cases) // count)]}

    def sample(self, names: Collection[str]) -> None:
        self.cases = [replace(case, is_sampled=case.source.name in names) for case in self.cases]

    @classmethod
    def of(cls, source: Source, truth: Mapping[int, Path | Box]) -> DataSet:
        """A video as one case; stills as a case each."""
        if source.is_timed:
            return cls([Case(source, truth)])
        files = source.files
        return cls([Case(Stills(str(files[i]), [files[i]]), {0: truth[i]}) for i in sorted(truth)])


def open_data_set(
    pictures: Path, masks: Path, predictions: Path | None = None, fps: float | None = None
) -> DataSet:
    """A picture, a video or a folder of either, paired by stem with `masks`."""
    for path in filter(None, (pictures, masks, predictions)):
        if not path.exists():
            raise SourceError(f"{path}: no such file or folder")
    problems: list[str] = []
    if pictures.is_dir() and masks.is_dir() and _holds_mostly_folders(masks):
        cases = _sequences(pictures, masks, predictions, fps, problems)
    else:
        cases = _cases(open_source(pictures, fps=fps), masks, predictions, problems)
    if not cases:
        raise SourceError("\n".join([*problems, f"{pictures}: nothing pairs with {masks}"]))
    # One dark map is a weak prediction, but a whole set of them is labels.
    if predictions and all(is_dark(f) for case in cases for f in (case.predictions or {}).values()):
        cases = [replace(case, has_labels=True) for case in cases]
    return DataSet(cases, problems)


def pair_frames(source: Source, where: Path, problems: list[str]) -> dict[int, Path]:
    """The file in `where` for each frame index: by stem for pictures, by number for a video."""
    files = list_folder(where) if where.is_dir() else [where]
    if isinstance(source, Stills):
        if len(source.files) == 1 and not where.is_dir():
            return {0: where}
        if len(source.files) == 1:  # one picture out of a set
            files = [file for file in files if _stem(file) == _stem(source.files[0])]
        pairs = _by_stem(source.files, files, where, problems, every=not source.is_timed)
        return {index: pairs[file] for index, file in enumerate(source.files) if file in pairs}
    return _by_number(files, source, problems)


def _by_number(files: Sequence[Path], source: Source, problems: list[str]) -> dict[int, Path]:
    """The files of a video's frames. Their names differ only in a number, from 0 or from 1."""
    count = len(source.times())
    series: dict[str, dict[int, Path]] = defaultdict(dict)
    for file in files:
        if name := re.fullmatch(r"(.*?)(\d+)(\D*)", file.stem.casefold()):
            series[f"{name[1]}#{name[3]}"].setdefault(int(name[2]), file)
    numbered = max(series.values(), key=len, default={})
    if not numbered and len(files) == count:
        return dict(enumerate(files))
    numbers = sorted(numbered)
    if len(numbers) == count and len({b - a for a, b in pairwise(numbers)}) <= 1:
        pairs = dict(enumerate(numbered[number] for number in numbers))
    else:
        first = int(0 not in numbered and count in numbered)
        pairs = {n - first: file for n, file in numbered.items() if n - first < count}
    paired = set(pairs.values())
    problems += [
        f"{f}: its name gives no further frame of {source.name}" for f in files if f not in paired
    ]
    return pairs


def _cases(
    source: Source, masks: Path, predictions: Path | None, problems: list[str]
) -> list[Case]:
    truth = pair_frames(source, masks, problems)
    if source.is_timed and 0 < len(truth) < len(source.times()):
        missing = len(source.times()) - len(truth)
        problems.append(f"{source.name}: {missing} frames have no mask in {masks}")
    if predictions is None:
        return DataSet.of(source, truth).cases if truth else []
    maps = pair_frames(source, predictions, problems)
    if not source.is_timed:
        both = sorted(truth.keys() & maps.keys())
        cases = DataSet.of(source, {index: truth[index] for index in both}).cases
        return [replace(c, predictions={0: maps[i]}) for i, c in zip(both, cases, strict=True)]
    problems += [f"{truth[i]}: no map for it in {predictions}" for i in truth if i not in maps]
    truth = {index: mask for index, mask in truth.items() if index in maps}
    return [Case(source, truth, maps)] if truth else []


def _sequences(
    videos: Path, masks: Path, predictions: Path | None, fps: float | None, problems: list[str]
) -> list[Case]:
    clips = list_folder(videos, VIDEO_SUFFIXES, folders=True)
    folders = _by_stem(clips, list_folder(masks, (), folders=True), masks, problems, every=True)
    cases = []
    for clip, folder in folders.items():
        try:
            source = open_source(clip, fps=(fps or _FRAME_FOLDER_RATE) if clip.is_dir() else None)
            cases += _cases(source, folder, predictions and predictions / folder.name, problems)
        except SourceError as error:
            problems.append(str(error))
    return cases


def _by_stem(
    files: Sequence[Path],
    annotations: Sequence[Path],
    where: Path,
    problems: list[str],
    every: bool,
) -> dict[Path, Path]:
    """Each file's one annotation. Spare ones are problems; with `every`, so are files."""
    candidates = defaultdict(list)
    for annotation in annotations:
        candidates[_stem(annotation)].append(annotation)
    pairs = {}
    for file in files:
        # Stills with one stem are told apart by their whole names, as `jsal run` writes them.
        matches = candidates.get(file.name.casefold()) or candidates.get(_stem(file), [])
        if len(matches) == 1:
            pairs[file] = matches[0]
        elif matches:
            problems.append(f"{file}: pairs with each of {', '.join(map(str, matches))}")
        elif every:
            problems.append(f"{file}: nothing with its stem in {where}")
    known = {name for file in files for name in (_stem(file), file.name.casefold())}
    problems += [
        f"{annotation}: no picture with its stem"
        for annotation in annotations
        if _stem(annotation) not in known
    ]
    return pairs


def _holds_mostly_folders(folder: Path) -> bool:
    return len(list_folder(folder, (), folders=True)) >= max(1, len(list_folder(folder)))


def _stem(path: Path) -> str:
    return (path.name if path.is_dir() else path.stem).casefold()
