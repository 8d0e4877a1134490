"""Picture files as a source: one still, a folder of them, or a folder read as a video."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from ..errors import SourceError, reason
from .frame import Frame, Frames, Source
from .stills import PICTURE_SUFFIXES, read_picture


def list_folder(
    folder: Path, suffixes: Collection[str] | None = PICTURE_SUFFIXES, *, folders: bool = False
) -> list[Path]:
    """The files with these suffixes or any, and the `folders`: 2 before 10, and none hidden."""

    def is_wanted(entry: os.DirEntry[str]) -> bool:
        if entry.name.startswith("."):
            return False
        if entry.is_dir():
            return folders
        return suffixes is None or Path(entry.name).suffix.lower() in suffixes

    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name for entry in entries if is_wanted(entry))
    except OSError as error:
        raise SourceError(f"{folder}: {reason(error)}") from error
    return in_natural_order([folder / name for name in names])


def in_natural_order(files: list[Path]) -> list[Path]:
    from natsort import natsorted, ns  # slow to import, and a video does without it

    return natsorted(files, key=lambda file: file.stem, alg=ns.IGNORECASE)


class Stills(Source):
    """Pictures that stand alone or, given `fps`, the frames of one video.

    A bad file is passed over. It is reported to `on_bad_file` at once, or else raised at the end.
    """

    def __init__(
        self,
        name: str,
        files: Sequence[Path],
        fps: float | None = None,
        on_bad_file: Callable[[SourceError], None] | None = None,
    ) -> None:
        self.name, self.files, self.is_folder = name, files, Path(name) == files[0].parent
        self.is_timed = bool(fps)
        self.rate = fps or 1.0
        self._step = 1 / fps if fps else 0.0
        self.duration = len(files) / fps if fps else None
        self._on_bad_file = on_bad_file

    def times(self) -> Sequence[float]:
        return [index * self._step for index in range(len(self.files))]

    def name_at(self, index: int) -> str:
        return str(self.files[index]) if self.is_folder else self.name

    def frames(self, start: int = 0) -> Frames:
        failures: list[SourceError] = []
        for index, file in enumerate(self.files[start:], start):
            try:
                picture = read_picture(file, self.name_at(index))
            except SourceError as error:
                (self._on_bad_file or failures.append)(error)
            else:
                yield Frame(picture, self.name_at(index), index, index * self._step, 1 / self.rate)
        if failures:
            raise SourceError("\n".join(map(str, failures)))
