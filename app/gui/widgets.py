"""Small pieces that the panels share."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QImage, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QHBoxLayout,
    QHeaderView,
    QLabel,
    QPushButton,
    QSlider,
    QStyle,
    QToolButton,
    QTreeWidget,
    QVBoxLayout,
    QWidget,
)

from jsal_core.imaging.arrays import Bytes

from .icons import icon
from .session import Session

_ARROWS = {Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Home}


class Panel(QWidget):
    """The content of a dock. It asks for work only while it can be seen."""

    close_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.is_active = False

    def set_active(self, active: bool) -> None:
        self.is_active = active


class Slider(QSlider):
    """Horizontal. A press beside the handle brings the handle there."""

    HANDLE = 14  # its width in the style sheet

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)

    def x_of(self, value: int) -> float:
        """Where the middle of the handle is at this value."""
        span = self.width() - self.HANDLE
        along = QStyle.sliderPositionFromValue(self.minimum(), self.maximum(), value, span)
        return along + self.HANDLE / 2

    def mousePressEvent(self, event: QMouseEvent) -> None:
        x, span = event.position().x(), self.width() - self.HANDLE
        if abs(x - self.x_of(self.value())) > self.HANDLE / 2:
            along = round(x - self.HANDLE / 2)
            self.setValue(
                QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), along, span)
            )
        # As if pressed on the handle, which a slider of few steps may have left some way off.
        handle = QPointF(self.x_of(self.value()), self.height() / 2)
        buttons = event.button(), event.buttons(), event.modifiers()
        super().mousePressEvent(
            QMouseEvent(event.type(), handle, self.mapToGlobal(handle), *buttons)
        )
        event.accept()


class Fold(QWidget):
    """A heading that shows or hides what is under it."""

    def __init__(self, title: str, widgets: list[QWidget], is_open: bool) -> None:
        super().__init__()
        self._content = QWidget()
        self.heading = with_role(named(QToolButton(), title), "fold")
        self.heading.setText(title)
        self.heading.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.heading.clicked.connect(lambda: self._set_open(self._content.isHidden()))
        self._content.setLayout(column(*widgets, spacing=4))
        self.setLayout(column(self.heading, self._content, spacing=2))
        self._set_open(is_open)

    def _set_open(self, is_open: bool) -> None:
        self._content.setVisible(is_open)
        self.heading.setIcon(icon("arrow-down-s-line" if is_open else "arrow-right-s-line"))


class _OwnInput(QObject):
    """A focused control has the keys that otherwise seek and pause. Only then has it the wheel."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel and isinstance(watched, QWidget):
            if not (watched.hasFocus() or isinstance(watched, QAbstractItemView)):
                event.ignore()  # so that the panel scrolls
                return True
        elif event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            own = {Qt.Key.Key_Space} if isinstance(watched, QAbstractButton) else _ARROWS
            if event.key() in own:
                event.accept()
                return True
        return False


def named[Control: QWidget](control: Control, name: str, tip: str = "") -> Control:
    """Give a control its accessible name, its keys and its rule for the wheel."""
    control.setAccessibleName(name)
    control.setToolTip(tip)
    control.installEventFilter(_OwnInput(control))
    # A button takes no focus from a click, so that Space still pauses after it.
    is_button = isinstance(control, QAbstractButton)
    control.setFocusPolicy(Qt.FocusPolicy.TabFocus if is_button else Qt.FocusPolicy.StrongFocus)
    return control


def with_role[Control: QWidget](widget: Control, role: str) -> Control:
    """`role` chooses its look in the style sheet."""
    widget.setProperty("role", role)
    return widget


def button(text: str, action: Callable[[], object], tip: str = "") -> QPushButton:
    control = named(QPushButton(text), text.rstrip("…"), tip)
    control.clicked.connect(lambda: action())
    return control


def icon_button(icon_name: str, tip: str, action: Callable[[], object]) -> QToolButton:
    control = named(QToolButton(), tip, tip)
    control.setIcon(icon(icon_name))
    control.clicked.connect(lambda: action())
    return control


def action_button(action: QAction, *, with_text: bool = False) -> QToolButton:
    control = named(QToolButton(), action.iconText())
    control.setDefaultAction(action)
    control.setIconSize(QSize(18, 18))
    if with_text:
        control.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
    return control


def plain_label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never takes a file's name for markup."""
    label = with_role(QLabel(text), role)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    return label


def table(name: str, headings: list[str]) -> QTreeWidget:
    """A flat list whose first column takes the spare width."""
    tree = named(QTreeWidget(), name)
    tree.setHeaderLabels(headings)
    tree.setRootIsDecorated(False)
    tree.setUniformRowHeights(True)
    tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    tree.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    tree.header().setStretchLastSection(False)
    tree.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
    tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
    return tree


def row(*widgets: QWidget, stretch: QWidget | None = None, spacing: int = 6) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretch))
    return layout


def column(*parts: QWidget | QHBoxLayout, spacing: int = 6) -> QVBoxLayout:
    layout = QVBoxLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        if isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
    return layout


def clock(seconds: float, decimals: int = 2) -> str:
    """Such as 0:03.40 or 1:02:03.40."""
    minutes, rest = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    end = f"{rest:0{decimals + 3 if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{end}" if hours else f"{minutes}:{end}"


def as_image(pixels: Bytes) -> QImage:
    """A QImage over BGRA `pixels`, which must outlive it."""
    height, width = pixels.shape[:2]
    return QImage(pixels.data, width, height, pixels.strides[0], QImage.Format.Format_RGB32)
