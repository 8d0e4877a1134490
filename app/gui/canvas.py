"""The picture."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from jsal_core.box import Box

from ..playback.rendered_frame import RenderedFrame
from ..playback.request import Request
from .session import Session
from .widgets import as_image

_BACKGROUND = QColor(18, 18, 22)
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
        rendered, request = self._session.rendered, self._session.request
        if rendered is None:
            return
        zoom = min(max(request.zoom * factor, 1.0), _MOST_ZOOM)
        middle = _centre(rendered)
        fixed = self._fractions(rendered, at) if at else middle
        kept = rendered.request.zoom / zoom
        centre = tuple(f + (m - f) * kept for f, m in zip(fixed, middle, strict=True))
        self._session.change(zoom=zoom, centre=centre)

    def picture_rect(self, rendered: RenderedFrame) -> QRectF:
        """Where the pixels go: one to one, unless the window has just been resized."""
        ratio = self.devicePixelRatioF()
        height, width = rendered.pixels.shape[:2]
        viewport_size = self._viewport_size()
        scale = (
            1
            if viewport_size == rendered.request.viewport_size
            else min(viewport_size[0] / width, viewport_size[1] / height)
        )
        left, top = (
            (viewport_size[0] - width * scale) // 2,
            (viewport_size[1] - height * scale) // 2,
        )
        return QRectF(left / ratio, top / ratio, width * scale / ratio, height * scale / ratio)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.DevicePixelRatioChange):
            self._session.change(viewport_size=self._viewport_size())
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), _BACKGROUND)
            if rendered := self._session.rendered:
                target = self.picture_rect(rendered)
                painter.drawImage(target, as_image(rendered.pixels))
                self._paint_notes(painter, rendered, target)
            _caption(
                painter, self.read_out, QRectF(self.rect()), _Align.AlignTop | _Align.AlignRight
            )
            _caption(painter, self.waiting, QRectF(self.rect()), _Align.AlignCenter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._session.rendered:
            self._press, self._grabbed_centre = event.position(), _centre(self._session.rendered)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        rendered, here = self._session.rendered, event.position()
        if rendered is None:
            return
        self._session.pointer_moved.emit(*self._fractions(rendered, here))
        if self._press is None:
            return
        moved = here - self._press
        if self._drag is not None or moved.manhattanLength() >= QApplication.startDragDistance():
            self._drag = here
            if self._is_drawing:
                self.update()
            elif rendered.request.zoom > 1:
                moved *= self.devicePixelRatioF() / rendered.viewport.scale
                across = -moved.x() if rendered.request.style.mirror else moved.x()
                (x, y), (width, height) = self._grabbed_centre, rendered.result.size
                self._session.change(centre=(x - across / width, y - moved.y() / height))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        rendered, press, drag = self._session.rendered, self._press, self._drag
        self._press = self._drag = None
        if rendered is None or press is None:
            return
        if drag is None:
            x, y = self._fractions(rendered, press)
            self._session.choose(x * rendered.result.size[0], y * rendered.result.size[1])
        elif self._is_drawing:
            corners = (
                self._fractions(rendered, press),
                self._fractions(rendered, drag, pane_of=press),
            )
            (left, right), (top, bottom) = (sorted(pair) for pair in zip(*corners, strict=True))
            self._is_drawing = False
            self.unsetCursor()
            self.box_drawn.emit(
                Box.from_fractions((left, top, right, bottom), rendered.result.size)
            )

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def _show_frame(self) -> None:
        self.waiting = ""
        self.repaint()  # at once, so that latency is measured to the end of the paint

    def _viewport_size(self) -> tuple[int, int]:
        ratio = self.devicePixelRatioF()
        return max(1, int(self.width() * ratio)), max(1, int(self.height() * ratio))

    def _fractions(
        self, rendered: RenderedFrame, point: QPointF, pane_of: QPointF | None = None
    ) -> tuple[float, float]:
        """Where a point of the widget is in the picture, as fractions of its width and height."""
        target, viewport = self.picture_rect(rendered), rendered.viewport
        density = rendered.pixels.shape[1] / target.width()
        inside = (point - target.topLeft()) * density
        is_second = rendered.pixels.shape[1] > viewport.size[0] and (
            (pane_of or point).x() >= target.center().x()
        )
        across = inside.x() - is_second * viewport.size[0]
        x, y = viewport.to_picture(across, inside.y(), rendered.request.style.mirror)
        return x / viewport.whole[0], y / viewport.whole[1]

    def _paint_notes(self, painter: QPainter, rendered: RenderedFrame, target: QRectF) -> None:
        painter.setPen(QPen(_TRUTH, 1.5, Qt.PenStyle.DashLine))
        annotation = (rendered.request.truth or {}).get(rendered.frame.index)
        if self._is_drawing and self._press is not None and self._drag is not None:
            painter.drawRect(QRectF(self._press, self._drag))
        elif isinstance(annotation, Box):
            scale = target.width() / rendered.pixels.shape[1]
            first, second = (
                target.topLeft()
                + QPointF(*rendered.viewport.to_shown(x, y, rendered.request.style.mirror)) * scale
                for x, y in (
                    (annotation.x, annotation.y),
                    (annotation.x + annotation.width, annotation.y + annotation.height),
                )
            )
            painter.drawRect(QRectF(first, second))
        corner = _Align.AlignTop | _Align.AlignLeft
        if "b_side" in rendered.seconds:
            _caption(painter, "A", target, corner)
            _caption(painter, "B", target.adjusted(target.width() / 2, 0, 0, 0), corner)
        if any(found.id == rendered.followed for found in rendered.result.objects):
            text = f"Following #{rendered.followed}"
        else:
            text = "The followed object is not in view" if self._session.followed else ""
        _caption(painter, text, target, _Align.AlignBottom | _Align.AlignLeft)


def _centre(rendered: RenderedFrame) -> tuple[float, float]:
    (x, y, width, height), whole = rendered.viewport.region, rendered.viewport.whole
    return (x + width / 2) / whole[0], (y + height / 2) / whole[1]


def _caption(painter: QPainter, text: str, within: QRectF, alignment: Qt.AlignmentFlag) -> None:
    if text:
        place = painter.boundingRect(within.adjusted(14, 10, -14, -10), alignment, text)
        painter.fillRect(place.adjusted(-7, -4, 7, 4), QColor(0, 0, 0, 170))
        painter.setPen(Qt.GlobalColor.white)
        painter.drawText(place, alignment, text)
