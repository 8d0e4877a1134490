"""The status line: the source and what is found in it, or a passing notice."""

from PySide6.QtWidgets import QSizePolicy, QStatusBar, QWidget

from jsal_core.settings import METHOD_TITLES

from ..playback.player import Span
from .session import Session
from .widgets import clock, plain_label

_NOTICE_MS = 8000


class StatusLine(QStatusBar):
    def __init__(self, session: Session, progress: QWidget) -> None:
        super().__init__()
        self._session = session
        self.summary = plain_label(role="dim")
        self.summary.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.summary.setContentsMargins(6, 0, 0, 0)
        self.recording = plain_label("● Recording ", "recording")
        self.sending = plain_label("● Virtual camera ", "recording")
        self.setSizeGripEnabled(False)
        self.addWidget(self.summary, 1)
        self.addPermanentWidget(self.recording)
        self.addPermanentWidget(self.sending)
        self.addPermanentWidget(progress)
        session.notice.connect(self._show_notice)

    def refresh(self) -> None:
        session = self._session
        source, rendered = session.source, session.rendered
        if source is None or rendered is None:
            self.summary.setText(f"Opening {source.title}…" if source else "No source")
            return
        count = len(rendered.result.objects)
        parts = [source.title, "{}×{}".format(*rendered.result.size)]
        parts += [f"{source.rate:.3g} fps"] if source.is_timed else []
        parts.append(METHOD_TITLES[rendered.request.settings.method])
        parts.append({0: "no object", 1: "1 object"}.get(count, f"{count} objects"))
        if roi := rendered.result.roi:
            parts.append("region {},{},{},{}".format(*roi))
        if session.span != Span():
            start, end = session.span_times
            parts.append(f"in {clock(start)}, out {'at the end' if end is None else clock(end)}")
        self.summary.setText("   ·   ".join(parts))

    def _show_notice(self, text: str) -> None:
        self.showMessage(text, _NOTICE_MS)
