"""Box files: CSV or JSON Lines, a row an object."""

import errno
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..box import Box
from ..runtime.files import writing
from ..runtime.tables import csv_lines, name_cell

COLUMNS = ("source", "frame", "time", "id", "x", "y", "width", "height", "score")
STANDARD_OUTPUT = Path("-")

Entry = tuple[int | None, Box, float | None]  # id, box, score


class BoxFile:
    """Holds whole frames at every moment: each is written at once, or taken back."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._is_csv = path.suffix.lower() != ".jsonl"
        self._length = 0
        with writing(path):
            self._file = sys.stdout.buffer if path == STANDARD_OUTPUT else path.open("wb")
        if self._is_csv:
            self._append(csv_lines([COLUMNS]))

    def write(self, source: str, index: int, time: float, entries: Sequence[Entry]) -> None:
        where = (name_cell(source) if self._is_csv else source, index, round(time, 6))
        rows: list[Sequence[object]] = [
            (*where, number, *box, None if score is None else round(score, 3))
            for number, box, score in entries
        ] or [(*where, *[None] * 6)]
        if self._is_csv:
            self._append(csv_lines(rows))
        else:
            self._append(
                "".join(json.dumps(dict(zip(COLUMNS, r, strict=True))) + "\n" for r in rows)
            )

    def close(self) -> None:
        if self._path != STANDARD_OUTPUT:
            self._file.close()

    def _append(self, text: str) -> None:
        content = text.encode(errors="backslashreplace")
        with writing("standard output" if self._path == STANDARD_OUTPUT else self._path):
            try:
                self._file.write(content)
                self._file.flush()
            except OSError as error:
                with suppress(OSError):
                    self._file.close()  # or what it still holds would fail again at exit
                if self._path != STANDARD_OUTPUT:
                    with suppress(OSError):
                        os.truncate(self._path, self._length)
                elif error.errno == errno.EINVAL:  # a closed pipe, on Windows
                    raise BrokenPipeError(errno.EPIPE, "Broken pipe") from error
                raise
        self._length += len(content)
