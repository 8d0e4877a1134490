"""The timeline: one step a frame, with the in and out points, events and clicks."""

from PySide6.QtCore import QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from ..playback.player import Span
from .session import Session
from .widgets import Slider, named

_EVENT, _CLICK = QColor("#e8912d"), QColor("#00a86b")


class Timeline(Slider):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        named(self, "Timeline").setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.valueChanged.connect(session.seek)
        session.state_changed.connect(self._refresh_range)
        session.source_changed.connect(self._refresh_range)
        session.frame_ready.connect(self._refresh_position)
        session.events_changed.connect(self.update)
        session.request_changed.connect(self.update)
        self._refresh_range()

    def paintEvent(self, event: QPaintEvent) -> None:
        first, last = span = self._session.span
        if span != Span():
            left, right = self.x_of(first), self.x_of(self.maximum() if last is None else last)
            with QPainter(self) as painter:
                colour = self.palette().highlight().color()
                for x in (left, right):
                    painter.fillRect(QRectF(x - 1, 2, 2, self.height() - 4), colour)
                colour.setAlpha(55)
                painter.fillRect(QRectF(left, 2, right - left, self.height() - 4), colour)
        with QPainter(self) as painter:
            for start, end in self._session.events if self.isEnabled() else ():
                width = max(self.x_of(end) - self.x_of(start), 2)
                painter.fillRect(QRectF(self.x_of(start), self.height() - 6, width, 4), _EVENT)
            for selection in self._session.request.selections if self.isEnabled() else ():
                painter.fillRect(QRectF(self.x_of(selection.frame) - 1.5, 0, 3, 8), _CLICK)
        super().paintEvent(event)

    def _refresh_range(self) -> None:
        count = self._session.frame_count
        with QSignalBlocker(self):
            self.setRange(0, max(count - 1, 0))
        self.setEnabled(count > 1)
        self._refresh_position()
        self.update()

    def _refresh_position(self) -> None:
        if self._session.rendered and not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(self._session.rendered.frame.index)
