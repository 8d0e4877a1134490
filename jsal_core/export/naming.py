"""The names of outputs, and of the files in a folder of them."""

import mimetypes
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import count
from pathlib import Path, PurePath

from ..imaging.arrays import Picture
from ..media.files import VIDEO_SUFFIXES
from ..media.frame import path_of
from ..media.stills import mark_of, write_picture
from ..runtime.files import write_atomically, writing

_SUFFIX = re.compile(r"\.([a-z][a-z\d]{2,3}|jsonl)")


def unique_stems(names: Sequence[str]) -> list[str]:
    """For each source, the shortest name that no other has: clip, clip.mp4, north_clip and so on.

    It depends on the names alone, so it is the same when one of the sources is bad.
    """
    paths, stems = [path_of(name) for name in names], [""] * len(names)
    for form in range(2 * max(map(len, paths), default=0)):
        folders, has_suffix = divmod(form, 2)
        tried = [
            "_".join(
                [*path[-1 - folders : -1], path[-1] if has_suffix else PurePath(path[-1]).stem]
            )
            for path in paths
        ]
        alike = Counter(stem.casefold() for stem in tried)
        stems = [
            old or new * (alike[new.casefold()] == 1) for old, new in zip(stems, tried, strict=True)
        ]
        if all(stems):
            break
    used: set[str] = set()
    for place, path in enumerate(paths):
        stem = stems[place] or PurePath(path[-1]).stem
        numbered = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        stems[place] = next(name for name in numbered if name.casefold() not in used)
        used.add(stems[place].casefold())
    return stems


def still_suffix(file: Path) -> str:
    """For a picture made from this one: JPEG stays JPEG."""
    return ".jpg" if file.suffix.lower() in {".jpg", ".jpeg"} else ".png"


def still_names(files: Sequence[Path], suffix: str | None) -> list[str]:
    pairs = zip(unique_stems([str(file) for file in files]), files, strict=True)
    return [stem + (suffix or still_suffix(file)) for stem, file in pairs]


def is_named_like_a_file(path: Path) -> bool:
    """Unless it is a folder already."""
    suffix = path.suffix.lower()
    is_known = suffix in VIDEO_SUFFIXES or suffix in mimetypes.types_map
    has_letters = any(letter.isalpha() for letter in suffix)  # so that run.264 or v1.2 is a folder
    return has_letters and bool(is_known or _SUFFIX.fullmatch(suffix)) and not path.is_dir()


@dataclass(frozen=True)
class Marks:
    """Tells the files that one output wrote in one folder from all others, copies included."""

    output: str
    folder: str

    @classmethod
    def of(cls, output: str, folder: Path) -> Marks:
        return cls(output, os.path.normcase(os.path.realpath(folder)))

    def mark(self, name: str) -> str:
        place = sha256(os.fsencode(f"{self.folder}/{name}")).hexdigest()[:12]
        return f"{self.output} {place}"

    def is_ours(self, file: Path) -> bool:
        if file.suffix == ".mp4":
            from ..media.video_writer import mark_of_video  # stills do without loading FFmpeg

            return mark_of_video(file) == self.mark(file.name)
        return file.is_file() and mark_of(file) == self.mark(file.name)


@dataclass(frozen=True)
class FrameFiles:
    """Saves each frame's picture or bytes in a folder, by its index or under its still's name."""

    folder: Path
    names: Sequence[str] | None
    suffix: str = ""
    marks: Marks | None = None

    def __call__(self, index: int, content: Picture | bytes) -> None:
        with writing(self.folder):
            self.folder.mkdir(exist_ok=True)
        name = self.names[index] if self.names else f"{index:05d}{self.suffix}"
        if isinstance(content, bytes):
            write_atomically(self.folder / name, content)
        else:
            write_picture(self.folder / name, content, self.marks.mark(name) if self.marks else "")
