"""Live thumbnails of the pipeline's steps."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QDialog, QHBoxLayout, QSizePolicy, QVBoxLayout

from jsal_core.box import Box
from jsal_core.methods.pixel import sample_positions, sample_zone
from jsal_core.methods.stages import SAMPLED_INPUT, SHEETS
from jsal_core.rendering.thumbnails import stage_pixels
from jsal_core.settings import Settings

from .session import Session
from .widgets import Panel, as_image, named

_REDRAW_MS = 100
_TILE = QSize(112, 84)
_ZONE, _SAMPLE = QColor(60, 240, 120), QColor(255, 255, 255)


class StageTile(QAbstractButton):
    """One stage with its title. On the shrunk input, the zones and the pointer's samples too."""

    def __init__(self, session: Session, title: str) -> None:
        super().__init__()
        self._session, self._pointer = session, (0.5, 0.5)
        self._target = QRectF(0, 0, 1, 1)
        self.setText(title)
        named(self, title, f"{title}: click to enlarge")
        if title == SAMPLED_INPUT:
            self.setMouseTracking(True)
            session.pointer_moved.connect(self._point_at)

    def sizeHint(self) -> QSize:
        return _TILE.expandedTo(QSize(self.fontMetrics().horizontalAdvance(self.text()) + 8, 0))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        inside = event.position() - self._target.topLeft()
        self._point_at(inside.x() / self._target.width(), inside.y() / self._target.height())
        super().mouseMoveEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        rendered = self._session.rendered
        with QPainter(self) as painter:
            font = painter.font()
            font.setUnderline(self.hasFocus())
            painter.setFont(font)
            bottom = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter
            painter.drawText(self.rect(), bottom, self.text())
            if rendered is None or self.text() not in rendered.analysed.panes[0].stages:
                return
            stage = rendered.analysed.panes[0].stages[self.text()]
            viewport_size = QRectF(self.rect()).adjusted(0, 0, 0, -self.fontMetrics().height() - 2)
            area = rendered.result.roi or Box(0, 0, *rendered.result.size)
            width, height = stage.shape[1::-1] if self.text() in SHEETS else area[2:]
            scale = min(viewport_size.width() / width, viewport_size.height() / height)
            self._target = QRectF(0, 0, width * scale, height * scale)
            self._target.moveCenter(viewport_size.center())
            pixels = stage_pixels(stage)
            # Enlarged, a stage shows its true pixels.
            is_reduced = stage.shape[1] > self._target.width()
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_reduced)
            painter.drawImage(self._target, as_image(pixels))
            if self.text() == SAMPLED_INPUT:
                self._paint_samples(
                    painter, (stage.shape[1], stage.shape[0]), rendered.request.settings
                )

    def _point_at(self, x: float, y: float) -> None:
        if 0 <= x < 1 and 0 <= y < 1:
            self._pointer = x, y
            self.update()

    def _paint_samples(self, painter: QPainter, size: tuple[int, int], settings: Settings) -> None:
        def place(x: float, y: float) -> QPointF:
            across, down = x / size[0] * self._target.width(), y / size[1] * self._target.height()
            return self._target.topLeft() + QPointF(across, down)

        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(_ZONE, 1))
        down, across = (len(margins) // 2 for margins in sample_zone(size, settings.boundary))
        for left in (0, size[0] - across):
            for top in (0, size[1] - down):
                painter.drawRect(QRectF(place(left, top), place(left + across, top + down)))
        x, y = int(self._pointer[0] * size[0]), int(self._pointer[1] * size[1])
        painter.setPen(QPen(_SAMPLE, 0.7))
        painter.setBrush(_ZONE)
        radius = max(1.5, self._target.width() / 160)
        for sample_x, sample_y in sample_positions(size, x, y, settings):
            sample = place(sample_x + 0.5, sample_y + 0.5)
            painter.drawLine(place(x + 0.5, y + 0.5), sample)
            painter.drawEllipse(sample, radius, radius)


class StagesPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tiles: dict[str, StageTile] = {}
        self.enlarged: QDialog | None = None
        self._layout = QHBoxLayout(self)
        self._layout.setContentsMargins(8, 6, 8, 2)
        self._layout.addStretch()
        self.setMinimumHeight(_TILE.height() + 12)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._redraw)
        session.frame_ready.connect(self._schedule)

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self.session.change(stages=active)
        if not active:
            self._close_enlarged()

    def _schedule(self) -> None:
        if self.is_active and not self._timer.isActive():
            self._timer.start(_REDRAW_MS if self.session.is_playing else 0)

    def _redraw(self) -> None:
        titles = (
            list(self.session.rendered.analysed.panes[0].stages) if self.session.rendered else []
        )
        if titles and titles != list(self.tiles):
            if self.enlarged and self.enlarged.windowTitle() not in titles:
                self._close_enlarged()
            for tile in self.tiles.values():
                self._layout.removeWidget(tile)
                tile.deleteLater()
            self.tiles = {title: StageTile(self.session, title) for title in titles}
            for place, (title, tile) in enumerate(self.tiles.items()):
                tile.clicked.connect(lambda _=False, title=title: self._enlarge(title))
                self._layout.insertWidget(place, tile)
        self.update()
        if self.enlarged:
            self.enlarged.update()

    def _enlarge(self, title: str) -> None:
        self._close_enlarged()
        self.enlarged = QDialog(
            self, Qt.WindowType.Tool
        )  # a tool window leaves the keys to its parent
        self.enlarged.setWindowTitle(title)
        self.enlarged.resize(720, 460)
        tile = StageTile(self.session, title)
        tile.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        tile.setToolTip("")
        tile.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tile.clicked.connect(self._close_enlarged)
        QVBoxLayout(self.enlarged).addWidget(tile)
        self.enlarged.show()

    def _close_enlarged(self) -> None:
        if self.enlarged:
            self.enlarged.close()
            self.enlarged.deleteLater()
            self.enlarged = None
