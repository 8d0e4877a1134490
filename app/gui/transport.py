"""Play, step, the timeline, the position, and the loop with its in and out points."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from .actions import Actions
from .session import Session
from .timeline import Timeline
from .widgets import action_button, clock, plain_label, row


class Transport(QWidget):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        self.timeline = Timeline(session)
        self.position = plain_label()
        self.position.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.position.setContentsMargins(8, 0, 8, 0)
        before = "Previous frame", "Play", "Next frame"
        after = "Set the in point", "Set the out point", "Clear in and out", "Loop"
        layout = row(
            *(action_button(actions[name]) for name in before),
            self.timeline,
            self.position,
            *(action_button(actions[name]) for name in after),
            stretch=self.timeline,
            spacing=2,
        )
        layout.setContentsMargins(6, 2, 6, 2)
        self.setLayout(layout)
        session.source_changed.connect(lambda: self.position.setMinimumWidth(0))
        for signal in (session.source_changed, session.state_changed, session.frame_ready):
            signal.connect(self._refresh_position)

    def _refresh_position(self) -> None:
        session = self._session
        rendered, source, count = session.rendered, session.source, session.frame_count
        if rendered is None or source is None:
            self.position.clear()
            return
        frame = rendered.frame
        if source.is_live:
            text = f"Live  {clock(frame.time, 0)}"
        elif not source.is_timed:
            middle = Qt.TextElideMode.ElideMiddle
            name = self.fontMetrics().elidedText(Path(frame.source).name, middle, 160)
            text = f"{name}   {frame.index + 1} of {count}"
        else:
            total = f" / {clock(source.times()[-1] + 1 / source.rate)}" if count else ""
            text = f"{clock(frame.time)}{total}   frame {frame.index}"
        self.position.setText(text)
        # It only grows, so that the timeline does not shift under the pointer.
        width = max(self.position.minimumWidth(), self.position.sizeHint().width())
        self.position.setMinimumWidth(width)
