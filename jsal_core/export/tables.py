"""The outputs that are rows: box files, events and MOTChallenge."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..box import Box
from ..tracking.events import Event, EventFinder
from .records import FrameRecord
from .row_file import RowFile
from .sinks import Sink

BOX_COLUMNS = ("source", "frame", "time", "id", "x", "y", "width", "height", "score")

Rows = list[Sequence[object]]


class FrameRows(Sink):
    """Rows that depend on one frame alone."""

    def __init__(
        self, path: Path, columns: Sequence[str], rows: Callable[[FrameRecord], Rows]
    ) -> None:
        self._file, self._rows = RowFile(path, columns), rows

    def write(self, record: FrameRecord, prepared: None) -> None:
        self._file.write(self._rows(record))

    def close(self) -> None:
        self._file.close()


def box_table(path: Path) -> FrameRows:
    def rows(record: FrameRecord) -> Rows:
        found = [_box_row(record, o.id, o.box, o.score) for o in record.objects]
        return found or [_box_row(record, None, None, None)]

    return FrameRows(path, BOX_COLUMNS, rows)


def crop_table(path: Path) -> FrameRows:
    def rows(record: FrameRecord) -> Rows:
        main = next(iter(record.objects), None)
        return [
            _box_row(record, main.id if main else None, record.crop, main.score if main else None)
        ]

    return FrameRows(path, BOX_COLUMNS, rows)


def mot_table(path: Path) -> FrameRows:
    """MOTChallenge counts both frames and pixels from 1."""

    def rows(record: FrameRecord) -> Rows:
        return [
            (record.frame + 1, found.id, *found.box.moved(1, 1), round(found.score, 3), -1, -1, -1)
            for found in record.objects
        ]

    return FrameRows(path, (), rows)


def _box_row(
    record: FrameRecord, number: int | None, box: Box | None, score: float | None
) -> Sequence[object]:
    where = record.source, record.frame, round(record.time, 6)
    return (*where, number, *(box or [None] * 4), None if score is None else round(score, 3))


class EventTable(Sink):
    """Each event is written as soon as it is known to be over."""

    def __init__(self, path: Path) -> None:
        self._file, self._finder = RowFile(path, ("source", *Event._fields)), EventFinder()
        self._last: FrameRecord | None = None

    def write(self, record: FrameRecord, prepared: None) -> None:
        last, ids = self._last, (found.id for found in record.objects)
        if last is None:
            self._file.write([])
        elif record.clip != last.clip or record.time <= last.time:
            self._add(self._finder.finish())
        self._last = record
        self._add(self._finder.see(record.frame, record.time, record.duration, ids))

    def close(self) -> None:
        try:
            self._add(self._finder.finish())
        finally:
            self._file.close()

    def _add(self, event: Event | None) -> None:
        if event and self._last:
            self._file.write(
                [(self._last.clip, round(event.start, 6), round(event.end, 6), *event[2:])]
            )
