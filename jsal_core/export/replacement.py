"""Replacing an old output only once the new one is whole. Each step returns lines for the user."""

from collections.abc import Callable
from itertools import count
from pathlib import Path

from ..errors import some_of
from ..runtime.files import keep_permissions, writing


class Replacement:
    """A file to be written at `draft`, which is `target` itself if that does not exist yet."""

    def __init__(self, target: Path) -> None:
        self.target = self.draft = target
        if target.is_file():
            self.target = target.resolve() if target.is_symlink() else target  # keeps the link
            self.draft = _unused(self.target.parent, f"{self.target.stem}.partial", target.suffix)

    def begin(self) -> None:
        """Make the draft, as private as the target is."""
        if self.draft != self.target:
            with writing(self.draft):
                self.draft.touch()
                keep_permissions(self.target, self.draft)

    def commit(self) -> list[str]:
        """Put the draft in the target's place."""
        with writing(self.target):
            if self.draft != self.target and self.draft.exists():
                self.draft.replace(self.target)
        return []

    def abandon(self) -> list[str]:
        """Leave the target as it was, and say where the unfinished output is."""
        if self.draft == self.target or not self.draft.exists():
            return []
        with writing(self.draft):
            if self.draft.is_file() and not self.draft.stat().st_size:
                self.draft.unlink()
                return []
        return [f"{self.target} is unchanged; the unfinished output is in {self.draft}"]


class FolderReplacement(Replacement):
    """A folder of files. A video's frames wait in a folder inside it, if it has `earlier` files.

    Each still's file is whole by itself, and is written in its place. Of the `earlier` files that
    this run does not replace, those that the same output wrote here are deleted.
    """

    def __init__(
        self, target: Path, earlier: list[Path], is_ours: Callable[[Path], bool], waits: bool
    ) -> None:
        self.target, self._earlier, self._is_ours = target, earlier, is_ours
        self.draft = _unused(target, "partial", "") if earlier and waits else target

    def begin(self) -> None:
        pass

    def commit(self) -> list[str]:
        with writing(self.target):
            new = list(self.draft.iterdir()) if self.draft != self.target else []
            replaced = {file.name.casefold() for file in new}  # some systems ignore letter case
            left = [file for file in self._earlier if file.name.casefold() not in replaced]
            ours = {file for file in left if self._is_ours(file)}
            for file in new:
                keep_permissions(self.target / file.name, file)
                file.replace(self.target / file.name)
            if new:
                self.draft.rmdir()
            for file in ours:  # last, so that nothing is deleted if a move fails
                file.unlink(missing_ok=True)
        lines = []
        if ours:
            files = f"{len(ours)} file{'s' * (len(ours) > 1)}"
            lines.append(f"{self.target}: deleted {files} that an earlier run wrote there")
        if others := [file.name for file in left if file not in ours]:
            lines.append(
                f"{self.target}: also holds {some_of(others)}, which this run did not write"
            )
        return lines


def _unused(folder: Path, stem: str, suffix: str) -> Path:
    names = (f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(folder / name for name in names if not (folder / name).exists())
