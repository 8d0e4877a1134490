"""Replacing an old output only once the new one is whole."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from ..runtime.files import writing


class Replacement:
    """A file to be written at `draft`, which is `target` itself if that does not exist yet."""

    def __init__(self, target: Path) -> None:
        self.target = self.draft = target
        if target.is_file():
            self.target = target.resolve() if target.is_symlink() else target  # keeps the link
            self.draft = _unused(self.target.parent, f"{self.target.stem}.partial", target.suffix)

    def commit(self) -> str:
        """Put the draft in the target's place. Returns a line for the user, or nothing."""
        with writing(self.target):
            if self.draft != self.target and self.draft.exists():
                self.draft.replace(self.target)
        return ""

    def abandon(self) -> str:
        """Leave the target as it was, and say where the unfinished output is."""
        if self.draft == self.target or not self.draft.exists():
            return ""
        return f"{self.target} is unchanged; the unfinished output is in {self.draft}"


class FolderReplacement(Replacement):
    """A folder of files. If it has some already, the new ones wait in a folder inside it.

    Of the `earlier` files that this run does not replace, those that JSAL wrote are deleted.
    """

    def __init__(self, target: Path, earlier: list[Path], is_ours: Callable[[Path], bool]) -> None:
        self.target, self._earlier, self._is_ours = target, earlier, is_ours
        self.draft = _unused(target, "partial", "") if earlier else target

    def commit(self) -> str:
        if self.draft == self.target or not self.draft.exists():
            return ""
        with writing(self.target):
            new = {file.name: file for file in self.draft.iterdir()}
            replaced = {name.casefold() for name in new}  # some systems ignore letter case
            left = [f for f in self._earlier if f.name.casefold() not in replaced]
            ours = {file for file in left if self._is_ours(file)}
            for name, file in new.items():
                file.replace(self.target / name)
            self.draft.rmdir()
            for file in ours:  # last, so that nothing is deleted if a move fails
                file.unlink(missing_ok=True)
        others = [file.name for file in left if file not in ours]
        if not others:
            return ""
        names = ", ".join(others[:3]) + (f" and {len(others) - 3} more" if others[3:] else "")
        return f"{self.target}: also holds {names}, which this run did not write"


def _unused(folder: Path, stem: str, suffix: str) -> Path:
    names = (f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(folder / name for name in names if not (folder / name).exists())
