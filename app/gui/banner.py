"""A problem, in plain words above the picture. It blocks nothing."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from .widgets import icon_button, plain_label, row

_MOST_LINES = 3


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.label = plain_label(wrap=True)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = row(
            self.label, icon_button("close-line", "Dismiss", self.hide), stretch=self.label
        )
        layout.setContentsMargins(12, 5, 6, 5)
        self.setLayout(layout)
        self.hide()

    def show_text(self, text: str) -> None:
        lines = text.splitlines()
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more"]
        self.label.setText("\n".join(lines))
        self.setVisible(bool(text))
