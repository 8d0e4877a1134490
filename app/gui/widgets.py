"""Small pieces that the panels share."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QImage, QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QWidget,
)

from jsal_core.imaging.arrays import Bytes

from .session import Session

Control = TypeVar("Control", bound=QWidget)

_ARROWS = {Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Home}


class Panel(QWidget):
    """The content of a dock. It asks for work only while it can be seen."""

    is_compact = False  # leaves spare height to the panels that share its side

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.is_active = False

    def set_active(self, active: bool) -> None:
        self.is_active = active


class _OwnKeys(QObject):
    """Lets a focused control have the keys that otherwise seek and pause."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            own = {Qt.Key.Key_Space} if isinstance(watched, QAbstractButton) else _ARROWS
            if event.key() in own:
                event.accept()
                return True
        return False


def named(control: Control, name: str, tip: str = "") -> Control:
    """Give a control its accessible name, and its keys."""
    control.setAccessibleName(name)
    control.setToolTip(tip)
    control.installEventFilter(_OwnKeys(control))
    if isinstance(control, QAbstractButton):  # so that Space still pauses after a click
        control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return control


def button(text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    control = named(QPushButton(text), text.rstrip("…"), tip)
    control.clicked.connect(lambda: action())
    return control


def plain_label(text: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never takes a file's name for markup."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    return label


def row(*widgets: QWidget, stretch: QWidget | None = None) -> QHBoxLayout:
    layout = QHBoxLayout()
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretch))
    return layout


def as_image(pixels: Bytes) -> QImage:
    """A QImage over BGRA `pixels`, which must outlive it."""
    height, width = pixels.shape[:2]
    return QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB32)
