"""A problem, in plain words above the picture. It blocks nothing."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QSizePolicy, QWidget

from .widgets import button, plain_label, row

_MOST_LINES = 3


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.label = plain_label(wrap=True)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(row(self.label, button("Dismiss", self.hide), stretch=self.label))
        palette = self.palette()
        palette.setColor(QPalette.ColorRole.Window, QColor(255, 222, 150))
        palette.setColor(QPalette.ColorRole.WindowText, QColor(40, 30, 0))
        self.setPalette(palette)
        self.setAutoFillBackground(True)
        self.hide()

    def show_text(self, text: str) -> None:
        lines = text.splitlines()
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more"]
        self.label.setText("\n".join(lines))
        self.setVisible(bool(text))
