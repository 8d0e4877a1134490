"""A file of rows: CSV or JSON Lines, or CSV on standard output."""

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..runtime.files import STANDARD_OUTPUT, writing
from ..runtime.tables import csv_lines, name_cell


class RowFile:
    """Holds whole rows at every moment: each write is made at once, or taken back.

    It is made at the first write, so that a job that fails early leaves none. With `columns`, the
    first is the source's name.
    """

    def __init__(self, path: Path, columns: Sequence[str] = ()) -> None:
        self._path, self._columns = path, columns
        self._is_csv = path.suffix.lower() != ".jsonl"
        self._file: BinaryIO | None = None
        self._length = 0

    def write(self, rows: Sequence[Sequence[object]]) -> None:
        if not self._is_csv:
            objects = (dict(zip(self._columns, row, strict=True)) for row in rows)
            self._append("".join(json.dumps(row) + "\n" for row in objects))
        elif self._columns:
            header = [] if self._file else [self._columns]
            self._append(csv_lines([*header, *((name_cell(str(r[0])), *r[1:]) for r in rows)]))
        else:
            self._append(csv_lines(rows))

    def close(self) -> None:
        if self._file and self._path != STANDARD_OUTPUT:
            self._file.close()

    def _append(self, text: str) -> None:
        content, is_piped = text.encode(errors="backslashreplace"), self._path == STANDARD_OUTPUT
        with writing(self._path):
            self._file = self._file or (sys.stdout.buffer if is_piped else self._path.open("wb"))
            try:
                self._file.write(content)
                self._file.flush()
            except OSError:
                with suppress(OSError):
                    self._file.close()  # or what it still holds would fail again at exit
                if not is_piped:
                    with suppress(OSError):
                        os.truncate(self._path, self._length)
                raise
        self._length += len(content)
