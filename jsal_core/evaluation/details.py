"""The file of `jsal eval --details`: a row for each picture or video."""

from collections.abc import Sequence
from pathlib import Path

from ..runtime.files import write_atomically
from ..runtime.tables import csv_lines, name_cell
from ..settings import as_written
from .scoring import Scores


def save_details(path: Path, results: Sequence[Scores], swept: str | None) -> None:
    """With a `swept` setting, each case has a row for each value, in a column of that name."""
    settings, names = [swept] if swept else [], list(results[0].cases[0].figures)
    rows = [
        [
            name_cell(case.source),
            *(as_written(getattr(scores.settings, name)) for name in settings),
            *(round(case.figures[name], 6) if name in case.figures else None for name in names),
        ]
        for scores in results
        for case in scores.cases
    ]
    text = csv_lines([["source", *settings, *names], *rows])
    write_atomically(path, text.encode(errors="backslashreplace"))
