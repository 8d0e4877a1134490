"""The file of `jsal eval --details`: a row for each picture or video."""

from collections.abc import Mapping
from pathlib import Path

from ..runtime.files import write_atomically
from ..runtime.tables import csv_lines, name_cell
from ..settings import as_written
from .scoring import Scores


def save_details(path: Path, rows: Mapping[str, Scores], swept: str | None) -> None:
    """Each case once for each of `rows`, which a column tells apart: `swept`, or else "name"."""
    keys = [swept] if swept else ["name"] if len(rows) > 1 else []
    names = list(dict.fromkeys(name for row in rows.values() for name in row.cases[0].figures))
    lines = [
        [
            name_cell(case.source),
            *(
                as_written(getattr(row.settings, swept)) if swept else name_cell(title)
                for _ in keys
            ),
            *(round(case.figures[name], 6) if name in case.figures else None for name in names),
        ]
        for title, row in rows.items()
        for case in row.cases
    ]
    text = csv_lines([["source", *keys, *names], *lines])
    write_atomically(path, text.encode(errors="backslashreplace"))
