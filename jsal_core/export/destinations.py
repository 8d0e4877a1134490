"""Where outputs go, checked before any work is done."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path

from ..errors import OutputError
from ..media.frame import Source
from ..media.stills import SIGNED_SUFFIXES, is_ours
from ..runtime.files import check_writable, writing
from .replacement import FolderReplacement, Replacement

_FRAME_NAME = re.compile(r"\d{5,}\.(png|txt)")


class Destinations:
    """Refuses any output that would be lost, or would destroy an input or an existing file."""

    def __init__(self, inputs: Sequence[Path], overwrite: bool) -> None:
        self._input_files, self._overwrite = inputs, overwrite
        self._claimed: set[str] = set()
        self._folders: dict[Path, None] = {}  # in order
        self._frame_folders: set[tuple[str, str]] = set()  # each with its files' suffix
        self._files: list[Path] = []
        self.replacements: list[Replacement] = []  # to commit, or abandon, when the work ends

    @classmethod
    def check_file(
        cls, path: Path, suffixes: Collection[str], inputs: Sequence[Path], *, overwrite: bool
    ) -> Replacement:
        """All the checks, for an output of one file."""
        destinations = cls(inputs, overwrite)
        destinations.file(path, suffixes)
        destinations.prepare()
        return destinations.replacements[0]

    def file(self, path: Path, suffixes: Collection[str]) -> Path:
        """Where to write the output that is to become `path`."""
        if path.suffix.lower() not in suffixes:
            raise OutputError(f"{path}: the name must end in {' or '.join(suffixes)}")
        self._claim(Path(os.path.realpath(path)), path)
        self._files.append(path)
        self.replacements.append(Replacement(path))
        return self.replacements[-1].draft

    def make_folder(self, path: Path) -> None:
        """A folder that other outputs go in."""
        if path not in self._folders:
            with writing(path):
                if path.exists() and not path.is_dir():
                    raise OutputError(f"{path}: is a file, and a folder is needed")
            self._folders[path] = None

    def folder(
        self, path: Path, source: Source, suffix: str | None, ours: Callable[[Path], bool] = is_ours
    ) -> "FrameFiles":
        """A folder with a file a frame. Without `suffix`, JPEG stills stay JPEG.

        `ours` tells whether a file that is there already came from an earlier run.
        """
        self.make_folder(path)
        real, ending = Path(os.path.realpath(path)), suffix or ".png"
        kinds = SIGNED_SUFFIXES if ending in SIGNED_SUFFIXES else ending
        with writing(path):
            present = sorted(entry.name for entry in real.iterdir()) if real.exists() else []
            names = None if source.is_timed else _still_names(source.files, suffix)
            numbered = (n for n in present if n.endswith(ending) and _FRAME_NAME.fullmatch(n))
            taken = set(names or [f"00000{ending}", *numbered])
            for name in sorted(taken):
                self._claim(real / name, path / name)
            # One picture is added to a folder; a video or a folder of them is its whole content.
            is_whole = self._overwrite and (names is None or len(names) > 1)
            earlier = [
                path / name
                for name in present
                if (name in taken or (is_whole and name.lower().endswith(kinds)))
                and (real / name).is_file()
                and _identity(real / name) not in self._inputs
            ]
        self._frame_folders.add((os.path.realpath(path).casefold(), ending))
        self.replacements.append(FolderReplacement(path, earlier, ours))
        return FrameFiles(self.replacements[-1].draft, names, ending)

    def prepare(self) -> None:
        """Make the folders, and see that everything can be written."""
        self._check_clashes()
        for folder in self._folders:
            with writing(folder):
                folder.mkdir(parents=True, exist_ok=True)
                check_writable(folder)
        for file in self._files:
            with writing(file):
                if not file.exists():
                    file.touch()
                    file.resolve().unlink()
                elif file.is_file():
                    file.open("ab").close()
                    check_writable(file.resolve().parent)  # for its replacement

    def _check_clashes(self) -> None:
        """Refuse a file that is also a folder of ours, or a frame's picture in one."""
        folders = {Path(os.path.realpath(folder).casefold()) for folder in self._folders}
        folders |= {parent for folder in folders for parent in folder.parents}
        for file in self._files:
            real = Path(os.path.realpath(file).casefold())
            is_frame = (str(real.parent), real.suffix) in self._frame_folders
            if (is_frame and _FRAME_NAME.fullmatch(real.name)) or real in folders:
                raise OutputError(f"{file}: two outputs would be written to it")

    def _claim(self, real: Path, named: Path) -> None:
        if str(real).casefold() in self._claimed:
            raise OutputError(f"{named}: two outputs would be written to it")
        self._claimed.add(str(real).casefold())
        with writing(named):
            if not real.exists():
                return
        if _identity(real) in self._inputs:
            raise OutputError(f"{named}: is an input, and is never written over")
        if real.is_dir():
            raise OutputError(f"{named}: is a folder, and a file is needed")
        if not self._overwrite:
            raise OutputError(f"{named}: already exists; use --overwrite to replace it")

    @cached_property
    def _inputs(self) -> set[tuple[int, int]]:
        return {_identity(file) for file in self._input_files if os.path.exists(file)}  # noqa: PTH110


class FrameFiles:
    """The file in a folder for each frame index."""

    def __init__(self, folder: Path, names: Sequence[str] | None, suffix: str = "") -> None:
        self._folder, self._names, self._suffix = folder, names, suffix

    def __call__(self, index: int) -> Path:
        with writing(self._folder):
            self._folder.mkdir(exist_ok=True)
        return self._folder / (self._names[index] if self._names else f"{index:05d}{self._suffix}")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def unique_stems(files: Sequence[Path]) -> list[str]:
    """Where stems are alike, whole names: a.jpg and a.png give a.jpg and a.png."""
    alike = Counter(file.stem.casefold() for file in files)
    used: set[str] = set()
    stems = []
    for file in files:
        stem = file.stem if alike[file.stem.casefold()] == 1 else file.name
        while stem.casefold() in used:
            stem += "_"
        used.add(stem.casefold())
        stems.append(stem)
    return stems


def still_suffix(file: Path) -> str:
    """For a picture made from this one: JPEG stays JPEG."""
    return ".jpg" if file.suffix.lower() in {".jpg", ".jpeg"} else ".png"


def _still_names(files: Sequence[Path], suffix: str | None) -> list[str]:
    pairs = zip(unique_stems(files), files, strict=True)
    return [stem + (suffix or still_suffix(file)) for stem, file in pairs]
