"""Snapshots and recordings of what is shown."""

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QWidget

from jsal_core.errors import JsalError, OutputError
from jsal_core.export.destinations import Destinations
from jsal_core.export.replacement import Replacement
from jsal_core.media.stills import WRITABLE_SUFFIXES, write_picture

from .dialogs import ask_to_save, file_filter
from .session import Session
from .widgets import as_image

if TYPE_CHECKING:
    from ..playback.recorder import Recorder


class Capture(QObject):
    """A recording goes on when its source stops, and shows the last picture meanwhile."""

    recording_changed = Signal()
    _recorder_failed = Signal()  # from its thread

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self.recorder: Recorder | None = None
        self._recorder_failed.connect(self.stop_recording, Qt.ConnectionType.QueuedConnection)
        session.frame_ready.connect(self._record_frame)

    def copy_snapshot(self) -> None:
        if rendered := self._session.rendered:
            pixels = rendered.full_size()
            QApplication.clipboard().setImage(as_image(pixels).copy())
            self._session.notice.emit("Snapshot copied")

    def save_snapshot(self) -> None:
        rendered = self._session.rendered  # now, and not when the dialog closes
        kinds = file_filter("Pictures", WRITABLE_SUFFIXES)
        if rendered and (path := ask_to_save(self._window, "Save snapshot", _dated(".png"), kinds)):
            try:
                self._check(path, WRITABLE_SUFFIXES)
                write_picture(path, rendered.full_size()[..., :3])
                self._session.notice.emit(f"Saved {path}")
            except JsalError as error:
                self._session.problem.emit(str(error))

    def toggle_recording(self) -> None:
        if self.recorder:
            self.stop_recording()
        elif path := ask_to_save(
            self._window, "Record to", _dated(".mp4"), file_filter("Video", [".mp4"])
        ):
            self.start_recording(path)

    def start_recording(self, path: Path) -> None:
        from ..playback.recorder import Recorder

        try:
            self._replacement = self._check(path, (".mp4",))
            self._replacement.begin()
        except JsalError as error:
            self._session.problem.emit(str(error))
            return
        source, draft = self._session.source, self._replacement.draft
        rate = source.rate if source and source.is_timed else 30
        self._session.files_in_use["the recording"] = path, draft
        self.recorder = Recorder(draft, rate, self._recorder_failed.emit)
        self._record_frame()
        self.recording_changed.emit()

    def stop_recording(self) -> None:
        recorder, self.recorder = self.recorder, None
        if recorder:
            recorder.close()
            self._session.files_in_use["the recording"] = ()
            try:
                if recorder.error:
                    raise OutputError(recorder.error)
                if recorder.has_frames:
                    self._replacement.commit()
                    self._session.notice.emit(f"Saved {self._replacement.target}")
                else:
                    self._replacement.abandon()
                    self._session.notice.emit("Nothing was recorded")
            except JsalError as error:
                lines = f"The recording stopped. {error}", *self._replacement.abandon()
                self._session.problem.emit("\n".join(lines))
            self.recording_changed.emit()

    def _record_frame(self) -> None:
        if self.recorder and self._session.rendered:
            self.recorder.add(self._session.rendered.pixels)

    def _check(self, path: Path, suffixes: tuple[str, ...]) -> Replacement:
        self._session.check_not_in_use(path)
        source = self._session.source
        return Destinations.check_file(
            path, suffixes, source.files if source else (), overwrite=True
        )


def _dated(suffix: str) -> str:
    return f"jsal-{datetime.now():%Y%m%d-%H%M%S}{suffix}"
