"""The picture."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from jsal_core.box import Box

from ..playback.rendered_frame import RenderedFrame
from ..playback.request import Request
from .captions import caption_height, following_line, paint_caption, pane_labels
from .session import Session
from .widgets import as_image

_BACKGROUND = QColor(14, 15, 18)
_TRUTH = QColor(255, 255, 255)
_ON, _OFF = QColor(0, 140, 90), QColor(200, 50, 30)
_REMOVING = Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ControlModifier
_Button = Qt.MouseButton
_MOST_ZOOM = 16.0
_Align = Qt.AlignmentFlag


class Canvas(QWidget):
    """A click selects a thing, the wheel zooms, and a drag pans or draws a box."""

    double_clicked = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.read_out = ""  # top right
        self.waiting = ""  # in the middle
        self._drawing: tuple[str, Callable[[Box], None]] | None = None
        self._captions: tuple[int, ...] = Request.captions
        self._press: QPointF | None = None
        self._drag: QPointF | None = None
        self._grabbed_centre, self._prompts_before = Request.centre, Request.prompts
        self.setAccessibleName("Picture")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(240, 135)
        self.setMouseTracking(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        session.frame_ready.connect(self._show_frame)
        session.source_changed.connect(self.update)

    def start_drawing(self, hint: str, on_box: Callable[[Box], None]) -> None:
        """Make the next drag draw a box. A click instead gives up."""
        self._drawing = hint, on_box
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.update()

    def labels(self, rendered: RenderedFrame) -> list[str]:
        """The label of each side."""
        times = {stage: 1000 * seconds for stage, seconds in rendered.seconds.items()}
        if rendered.due is not None and rendered.request.b_side:  # a median can be read in play
            times |= self._session.statistics.recent_medians()
        return pane_labels(rendered.request, times)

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
            whole, top = QRectF(self.rect()), _Align.AlignTop
            paint_caption(painter, self.read_out, whole, top | _Align.AlignRight)
            paint_caption(painter, self.waiting, whole, _Align.AlignCenter)
            if self._drawing:
                paint_caption(painter, self._drawing[0], whole, top | _Align.AlignHCenter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        session = self._session
        if event.button() in (_Button.LeftButton, _Button.RightButton) and session.rendered:
            self._press, self._grabbed_centre = event.position(), _centre(session.rendered)
            self._prompts_before = session.request.prompts
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not self._drawing:
                self.start_drawing("", lambda box: session.point(box=box))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        rendered, here = self._session.rendered, event.position()
        if rendered is None:
            return
        (x, y), size = self._fractions(rendered, here), rendered.result.size
        area = rendered.result.roi or Box(0, 0, *size)
        self._session.pointer_moved.emit(
            (x * size[0] - area.x) / area.width, (y * size[1] - area.y) / area.height
        )
        if self._press is None:
            return
        moved = here - self._press
        if self._drag is not None or moved.manhattanLength() >= QApplication.startDragDistance():
            self._drag = here
            if self._drawing:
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
        drawing, self._drawing = self._drawing, None
        self.unsetCursor()
        self.update()
        if drag is None and not drawing:
            if self.picture_rect(rendered).contains(press):
                (x, y), (width, height) = self._fractions(rendered, press), rendered.result.size
                is_off = event.button() == _Button.RightButton or event.modifiers() & _REMOVING
                self._session.point(((int(x * width), int(y * height), not is_off),))
        elif drag is not None and drawing:
            corners = (
                self._fractions(rendered, press),
                self._fractions(rendered, drag, pane_of=press),
            )
            (left, right), (top, bottom) = (sorted(pair) for pair in zip(*corners, strict=True))
            drawing[1](Box.from_fractions((left, top, right, bottom), rendered.result.size))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == _Button.LeftButton:
            self._session.change(prompts=self._prompts_before)  # its first click meant no thing
            self.double_clicked.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.25 ** (event.angleDelta().y() / 120), event.position())

    def _show_frame(self) -> None:
        self.waiting = ""
        self.repaint()  # at once, so that latency is measured to the end of the paint
        self._session.change(captions=self._captions)

    def _viewport_size(self) -> tuple[int, int]:
        ratio = self.devicePixelRatioF()
        return max(1, int(self.width() * ratio)), max(1, int(self.height() * ratio))

    def _fractions(
        self, rendered: RenderedFrame, point: QPointF, pane_of: QPointF | None = None
    ) -> tuple[float, float]:
        """Where a point of the widget is in the picture, as fractions of its width and height."""
        target, viewport = self.picture_rect(rendered), rendered.viewport
        density = rendered.pixels.shape[1] / target.width()
        inside, anchor = ((p - target.topLeft()) * density for p in (point, pane_of or point))
        (width, height), (rows, columns) = viewport.size, rendered.pixels.shape[:2]
        left = min(max(anchor.x(), 0), columns - 1) // width * width
        top = min(max(anchor.y(), 0), rows - 1) // height * height
        x, y = viewport.to_picture(
            inside.x() - left, inside.y() - top, rendered.request.style.mirror
        )
        return x / viewport.whole[0], y / viewport.whole[1]

    def _paint_notes(self, painter: QPainter, rendered: RenderedFrame, target: QRectF) -> None:
        painter.setPen(QPen(_TRUTH, 1.5, Qt.PenStyle.DashLine))
        annotation = (rendered.request.truth or {}).get(rendered.frame.index)
        if self._drawing and self._press is not None and self._drag is not None:
            painter.drawRect(QRectF(self._press, self._drag))
        elif isinstance(annotation, Box):
            painter.drawRect(_shown(rendered, target, annotation))
        labels, side = self.labels(rendered), QRectF(target)
        across, down = (1, len(labels)) if rendered.is_stacked else (len(labels), 1)
        side.setSize(QSizeF(target.width() / across, target.height() / down))
        for number, label in enumerate(labels):
            if number:
                side.moveBottomRight(target.bottomRight())
                painter.setPen(QPen(_BACKGROUND, 3))
                painter.drawLine(side.topLeft(), side.topRight() if down > 1 else side.bottomLeft())
            paint_caption(painter, label, side, _Align.AlignTop | _Align.AlignLeft)
        self._paint_clicks(painter, rendered, target)
        line, box = following_line(rendered), rendered.result.box
        above = max(caption_height(painter, label) for label in labels)
        below, place = caption_height(painter, line), _Align.AlignBottom | _Align.AlignLeft
        if box and _shown(rendered, target, box).center().y() > target.bottom() - 2 * below:
            above, below, place = max(above, below), 0, _Align.AlignTop | _Align.AlignRight
        self._captions = tuple(round(self.devicePixelRatioF() * band) for band in (above, below))
        paint_caption(painter, line, target, place)

    def _paint_clicks(self, painter: QPainter, rendered: RenderedFrame, target: QRectF) -> None:
        """This frame's: a plus on the thing, and a minus off it."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(_TRUTH, 2))
        own = (one for one in rendered.request.selections if one.frame == rendered.frame.index)
        for x, y, is_on in (click for one in own for click in one.clicks):
            middle = _shown(rendered, target, Box(x, y, 1, 1)).center()
            painter.setBrush(_ON if is_on else _OFF)
            painter.drawEllipse(middle, 8, 8)
            for arm in (QPointF(3.5, 0), QPointF(0, 3.5))[: 1 + is_on]:
                painter.drawLine(middle - arm, middle + arm)


def _shown(rendered: RenderedFrame, target: QRectF, box: Box) -> QRectF:
    """Where a box of the frame is in the widget."""
    scale = target.width() / rendered.pixels.shape[1]
    edges = rendered.viewport.box_edges(box, rendered.request.style.mirror)
    first, second = (target.topLeft() + QPointF(*xy) * scale for xy in (edges[:2], edges[2:]))
    return QRectF(first, second).normalized()


def _centre(rendered: RenderedFrame) -> tuple[float, float]:
    (x, y, width, height), whole = rendered.viewport.region, rendered.viewport.whole
    return (x + width / 2) / whole[0], (y + height / 2) / whole[1]
