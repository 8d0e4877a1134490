"""The switch that sends the view to a virtual camera."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from jsal_core.errors import JsalError
from jsal_core.export.job import Job

from .session import Session

if TYPE_CHECKING:
    from jsal_core.export.virtual_camera import CameraSink


class VirtualCamera(QObject):
    """The analysis thread draws for it. It turns black whenever its picture may be out of date."""

    switched = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._view = session, session.request.style.view
        self.sink: CameraSink | None = None
        session.request_changed.connect(self._blank_on_new_view)
        session.source_changed.connect(self._blank)
        session.frame_ready.connect(self._send)
        session.stalled.connect(self._blank)

    def toggle(self) -> None:
        from jsal_core.export.virtual_camera import CameraSink

        if self.sink:
            self.stop()
            return
        try:
            (sink := CameraSink(Job(sources=()))).open()
        except JsalError as error:
            self._session.problem.emit(str(error))
            return
        self.sink = sink
        self._session.change(virtual_camera=sink)
        self._session.notice.emit(f"Sending the view to {sink.device}. Choose it in your call.")
        self.switched.emit()

    def stop(self) -> None:
        sink, self.sink = self.sink, None
        if sink:
            self._session.change(virtual_camera=None)
            sink.close()
            self.switched.emit()

    def _send(self) -> None:
        rendered, session = self._session.rendered, self._session
        if self.sink and self.sink.error:
            session.problem.emit(self.sink.error)
            self.stop()
        elif self.sink and rendered:
            is_current = rendered.request.style.view == self._view and not session.is_stalled
            self.sink.show(rendered.for_camera if is_current else None)

    def _blank_on_new_view(self) -> None:
        if self._view != (view := self._session.request.style.view):
            self._view = view
            self._blank()

    def _blank(self) -> None:
        if self.sink:
            self.sink.show(None)
