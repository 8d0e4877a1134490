"""Where outputs go, checked before any work is done."""

import os
import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path

from ..errors import OutputError
from ..media.files import VIDEO_SUFFIXES
from ..media.frame import Source
from ..media.stills import SIGNED_SUFFIXES, WRITABLE_SUFFIXES
from ..runtime.files import check_writable, writing
from .clips import CLIP_NAME
from .naming import FrameFiles, Marks, is_named_like_a_file, still_names
from .replacement import FolderReplacement, Replacement

_FRAME_NAME = re.compile(r"\d{5,}\.(png|txt)")


class Destinations:
    """Refuses any output that would be lost, or would destroy an input or an existing file.

    The inputs are files, and folders whose files are read.
    """

    def __init__(self, inputs: Sequence[Path], overwrite: bool) -> None:
        self._input_files, self._overwrite = inputs, overwrite
        self._claimed: set[str] = set()
        self._folders: dict[Path, bool] = {}  # in order, each with whether the user named it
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
        self.claim(path, suffixes)
        self.replacements.append(Replacement(path))
        return self.replacements[-1].draft

    def claim(self, path: Path, suffixes: Collection[str]) -> None:
        """Check a file that will be written in its place."""
        if path.suffix.lower() not in suffixes:
            raise OutputError(f"{path}: the name must end in {' or '.join(suffixes)}")
        self._claim(Path(os.path.realpath(path)), path)
        self._check_not_read(path.parent, path.suffix.lower(), path)
        self._files.append(path)

    def make_folder(self, path: Path, is_named_by_user: bool = False) -> None:
        """A folder that other outputs go in."""
        if path not in self._folders:
            with writing(path):
                if path.exists() and not path.is_dir():
                    raise OutputError(f"{path}: is a file, and a folder is needed")
            self._folders[path] = is_named_by_user

    def folder(
        self,
        path: Path,
        source: Source,
        suffix: str | None,
        marks: Marks,
        is_ours: Callable[[Path], bool] | None = None,
    ) -> FrameFiles:
        """A folder with a file a frame. Without `suffix`, JPEG stills stay JPEG.

        `is_ours` tells the files of an earlier run, if they cannot carry `marks` themselves.
        """
        self.make_folder(path)
        real, ending = Path(os.path.realpath(path)), suffix or ".png"
        kinds = SIGNED_SUFFIXES if ending in SIGNED_SUFFIXES else ending
        with writing(path):
            present = sorted(entry.name for entry in real.iterdir()) if real.exists() else []
            names = None if source.is_timed else still_names(source.files, suffix)
            numbered = (n for n in present if n.endswith(ending) and _FRAME_NAME.fullmatch(n))
            for name in sorted({*names} if names else {f"00000{ending}", *numbered}):
                self._claim(real / name, path / name)
            self._check_not_read(path, ending, path)
            # One picture is added to a folder; a video or a folder of them is its whole content.
            is_all = self._overwrite and (source.is_timed or source.is_folder)
            rewritten = {name.casefold() for name in names or ()}
            earlier = [
                path / name
                for name in present * is_all
                if name.lower().endswith(kinds)
                and name.casefold() not in rewritten
                and (real / name).is_file()
                and _identity(real / name) not in self._inputs
            ]
        self._frame_folders.add((os.path.realpath(path).casefold(), ending))
        replacement = FolderReplacement(path, earlier, is_ours or marks.is_ours, source.is_timed)
        self.replacements.append(replacement)
        return FrameFiles(replacement.draft, names, ending, marks)

    def clips(self, path: Path, is_live: bool, marks: Marks) -> Path:
        """Where to write a folder of clips. A live source's are new, and are added to the old."""
        self.make_folder(path)
        real = Path(os.path.realpath(path))
        with writing(path):
            self._check_not_read(path, ".mp4", path)
            names = sorted(entry.name for entry in real.glob("*.mp4")) if not is_live else []
        earlier = [path / name for name in names if CLIP_NAME.fullmatch(name)]
        for file in earlier:
            self._claim(real / file.name, file)
        self.replacements.append(FolderReplacement(path, earlier, marks.is_ours, waits=True))
        return self.replacements[-1].draft

    def prepare(self) -> None:
        """Make the folders, and see that everything can be written."""
        self._check_clashes()
        for folder, is_named_by_user in self._folders.items():
            if is_named_by_user and is_named_like_a_file(folder):
                how = "name a folder, or make this one first"
                raise OutputError(f"{folder}: is named like a file, but needs a folder; {how}")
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

    def _check_not_read(self, folder: Path, suffix: str, named: Path) -> None:
        is_media = suffix in (*WRITABLE_SUFFIXES, *VIDEO_SUFFIXES)
        if is_media and os.path.isdir(folder) and _identity(folder) in self._inputs:  # noqa: PTH112
            why = "where the next run would read it; name another folder"
            raise OutputError(f"{named}: would be written among the sources, {why}")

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
            raise OutputError(f"{named}: already exists", remedy="overwrite")

    @cached_property
    def _inputs(self) -> set[tuple[int, int]]:
        return {_identity(file) for file in self._input_files if os.path.exists(file)}  # noqa: PTH110


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
