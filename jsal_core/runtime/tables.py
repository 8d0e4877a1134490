"""Rows as CSV text."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_PREFIXES = tuple("=+-@\t\r")


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def name_cell(name: str) -> str:
    """The same file's name, in a form that a spreadsheet will not run as a formula."""
    is_formula = name != "-" and name.lstrip(" ").startswith(_FORMULA_PREFIXES)
    return f"./{name}" if is_formula else name
