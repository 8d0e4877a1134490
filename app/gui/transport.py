"""Play, step, loop and the timeline."""

from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QMouseEvent
from PySide6.QtWidgets import QCheckBox, QSlider, QStyle, QToolButton, QWidget

from .session import Session
from .widgets import named, plain_label, row


class Timeline(QSlider):
    """One step a frame. A click goes straight there."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        handle = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength)
        along = round(event.position().x()) - handle // 2
        self.setValue(
            QStyle.sliderValueFromPosition(0, self.maximum(), along, self.width() - handle)
        )
        super().mousePressEvent(event)


class Transport(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    def set_actions(self, actions: list[QAction]) -> None:
        """Build the bar from the actions for previous frame, play, next frame and loop."""
        session = self._session
        buttons = [named(QToolButton(), action.text()) for action in actions[:3]]
        for control, action in zip(buttons, actions, strict=False):
            control.setDefaultAction(action)
            control.setAutoRaise(True)
        # Play and Pause differ in width, and the timeline should not shift under the pointer.
        buttons[1].setMinimumWidth(self.fontMetrics().horizontalAdvance("Pause") + 20)
        self.timeline = named(Timeline(Qt.Orientation.Horizontal), "Timeline")
        self.timeline.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.timeline.valueChanged.connect(session.seek)
        loop = named(QCheckBox("Loop"), "Loop")
        loop.setChecked(actions[3].isChecked())
        loop.clicked.connect(actions[3].trigger)
        actions[3].toggled.connect(loop.setChecked)
        self.position = plain_label()
        self.position.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        layout = row(*buttons, self.timeline, self.position, loop, stretch=self.timeline)
        layout.setContentsMargins(6, 2, 6, 2)
        self.setLayout(layout)
        session.state_changed.connect(self._refresh_range)
        session.source_changed.connect(self._refresh_range)
        session.frame_ready.connect(self._refresh_position)
        self._refresh_range()

    def _refresh_range(self) -> None:
        count = self._session.frame_count
        with QSignalBlocker(self.timeline):
            self.timeline.setRange(0, max(count - 1, 0))
        self.timeline.setEnabled(count > 1)
        self.position.setMinimumWidth(0)
        self._refresh_position()

    def _refresh_position(self) -> None:
        rendered, source = self._session.rendered, self._session.source
        if rendered is None or source is None:
            self.position.clear()
            return
        frame, count = rendered.frame, self._session.frame_count
        if source.is_live:
            text = "{}×{} at {:.0f} fps".format(*rendered.result.size, source.rate)
        elif not source.is_timed:
            name = self.fontMetrics().elidedText(
                Path(frame.source).name, Qt.TextElideMode.ElideMiddle, 160
            )
            text = f"{name}   {frame.index + 1} of {count}"
        else:
            minutes, seconds = divmod(round(frame.time, 3), 60)
            text = f"{minutes:.0f}:{seconds:06.3f}   frame {frame.index}"
        self.position.setText(text)
        self.position.setMinimumWidth(
            max(self.position.minimumWidth(), self.position.sizeHint().width())
        )
        if not self.timeline.isSliderDown():
            with QSignalBlocker(self.timeline):
                self.timeline.setValue(frame.index)
