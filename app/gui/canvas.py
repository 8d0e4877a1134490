"""The picture."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from jsal_core.box import Box

from ..playback.request import Request, Shown
from .session import Session
from .widgets import as_image

_BACKDROP = QColor(18, 18, 22)
_TRUTH = QColor(255, 255, 255)
_MOST_ZOOM = 16.0
_Align = Qt.AlignmentFlag


class Canvas(QWidget):
    """A click chooses an object, the wheel zooms, and a drag pans or draws a box."""

    box_drawn = Signal(object)
    double_clicked = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.read_out = ""  # top right
        self.waiting = ""  # in the middle
        self._is_drawing = False
        self._press: QPointF | None = None
        self._drag: QPointF | None = None
        self._grabbed_centre = Request.centre
        self.setAccessibleName("Picture")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(240, 135)
        self.setMouseTracking(True)
        session.frame_ready.connect(self._show_frame)
        session.source_changed.connect(self.update)

    def start_drawing(self) -> None:
        """Make the next drag draw a box."""
        self._is_drawing = True
        self.setCursor(Qt.CursorShape.CrossCursor)

    def zoom_by(self, factor: float, at: QPointF | None = None) -> None:
        """Zoom, keeping the point under `at` where it is."""
        shown, request = self._session.shown, self._session.request
        if shown is None:
            return
        zoom = min(max(request.zoom * factor, 1.0), _MOST_ZOOM)
        middle = _centre(shown)
        fixed = self._shares(shown, at) if at else middle
        kept = shown.request.zoom / zoom
        centre = tuple(f + (m - f) * kept for f, m in zip(fixed, middle, strict=True))
        self._session.change(zoom=zoom, centre=centre)

    def picture_rect(self, shown: Shown) -> QRectF:
        """Where the pixels go: one to one, unless the window has just been resized."""
        ratio = self.devicePixelRatioF()
        height, width = shown.pixels.shape[:2]
        room = self._room()
        scale = 1 if room == shown.request.room else min(room[0] / width, room[1] / height)
        left, top = (room[0] - width * scale) // 2, (room[1] - height * scale) // 2
        return QRectF(left / ratio, top / ratio, width * scale / ratio, height * scale / ratio)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self._session.change(room=self._room())
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), _BACKDROP)
            if shown := self._session.shown:
                target = self.picture_rect(shown)
                painter.drawImage(target, as_image(shown.pixels))
                self._paint_notes(painter, shown, target)
            _caption(
                painter, self.read_out, QRectF(self.rect()), _Align.AlignTop | _Align.AlignRight
            )
            _caption(painter, self.waiting, QRectF(self.rect()), _Align.AlignCenter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._session.shown:
            self._press, self._grabbed_centre = event.position(), _centre(self._session.shown)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        shown, here = self._session.shown, event.position()
        if shown is None:
            return
        self._session.pointer_moved.emit(*self._shares(shown, here))
        if self._press is None:
            return
        moved = here - self._press
        if self._drag is not None or moved.manhattanLength() >= QApplication.startDragDistance():
            self._drag = here
            if self._is_drawing:
                self.update()
            elif shown.request.zoom > 1:
                moved *= self.devicePixelRatioF() / shown.viewport.scale
                across = -moved.x() if shown.request.style.mirror else moved.x()
                (x, y), (width, height) = self._grabbed_centre, shown.result.size
                self._session.change(centre=(x - across / width, y - moved.y() / height))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        shown, press, drag = self._session.shown, self._press, self._drag
        self._press = self._drag = None
        if shown is None or press is None:
            return
        if drag is None:
            x, y = self._shares(shown, press)
            self._session.choose(x * shown.result.size[0], y * shown.result.size[1])
        elif self._is_drawing:
            corners = self._shares(shown, press), self._shares(shown, drag, pane_of=press)
            (left, right), (top, bottom) = (sorted(pair) for pair in zip(*corners, strict=True))
            self._is_drawing = False
            self.unsetCursor()
            self.box_drawn.emit(Box.from_fractions((left, top, right, bottom), shown.result.size))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def _show_frame(self) -> None:
        self.waiting = ""
        self.repaint()  # at once, so that latency is measured to the end of the paint

    def _room(self) -> tuple[int, int]:
        ratio = self.devicePixelRatioF()
        return max(1, int(self.width() * ratio)), max(1, int(self.height() * ratio))

    def _shares(
        self, shown: Shown, point: QPointF, pane_of: QPointF | None = None
    ) -> tuple[float, float]:
        """Where a point of the widget is in the picture, as shares of its width and height."""
        target, viewport = self.picture_rect(shown), shown.viewport
        density = shown.pixels.shape[1] / target.width()
        inside = (point - target.topLeft()) * density
        is_second = shown.pixels.shape[1] > viewport.size[0] and (
            (pane_of or point).x() >= target.center().x()
        )
        across = inside.x() - is_second * viewport.size[0]
        x, y = viewport.to_picture(across, inside.y(), shown.request.style.mirror)
        return x / viewport.whole[0], y / viewport.whole[1]

    def _paint_notes(self, painter: QPainter, shown: Shown, target: QRectF) -> None:
        painter.setPen(QPen(_TRUTH, 1.5, Qt.PenStyle.DashLine))
        mark = (shown.request.truth or {}).get(shown.frame.index)
        if self._is_drawing and self._press is not None and self._drag is not None:
            painter.drawRect(QRectF(self._press, self._drag))
        elif isinstance(mark, Box):
            scale = target.width() / shown.pixels.shape[1]
            first, second = (
                target.topLeft()
                + QPointF(*shown.viewport.to_shown(x, y, shown.request.style.mirror)) * scale
                for x, y in ((mark.x, mark.y), (mark.x + mark.width, mark.y + mark.height))
            )
            painter.drawRect(QRectF(first, second))
        corner = _Align.AlignTop | _Align.AlignLeft
        if "rival" in shown.seconds:
            _caption(painter, "A", target, corner)
            _caption(painter, "B", target.adjusted(target.width() / 2, 0, 0, 0), corner)
        if any(found.id == shown.followed for found in shown.result.objects):
            text = f"Following #{shown.followed}"
            _caption(painter, text, target, _Align.AlignBottom | _Align.AlignLeft)


def _centre(shown: Shown) -> tuple[float, float]:
    (x, y, width, height), whole = shown.viewport.region, shown.viewport.whole
    return (x + width / 2) / whole[0], (y + height / 2) / whole[1]


def _caption(painter: QPainter, text: str, within: QRectF, alignment: Qt.AlignmentFlag) -> None:
    if text:
        place = painter.boundingRect(within.adjusted(14, 10, -14, -10), alignment, text)
        painter.fillRect(place.adjusted(-7, -4, 7, 4), QColor(0, 0, 0, 170))
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(place, alignment, text)
