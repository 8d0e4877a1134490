"""One method: a live thumbnail that chooses it, its time, and its own settings."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QWidget

from jsal_core.settings import METHOD_SUMMARIES, METHOD_TITLES

from .session import Session
from .widgets import as_image, column, named, with_role

THUMBNAIL = QSize(104, 58)
_Align = Qt.AlignmentFlag


class MethodButton(QAbstractButton):
    def __init__(self, session: Session, method: str) -> None:
        super().__init__()
        self._session, self._method = session, method
        self.setText(METHOD_TITLES[method])
        named(self, f"{method} method", f"Use {self.text()}. The time is for one frame.")
        self.setCheckable(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda: session.choose_method(method))
        session.thumbnails_changed.connect(self._refresh)
        self.thumbnail = session.thumbnails.get(method)

    def sizeHint(self) -> QSize:
        text = self.fontMetrics().size(0, "JSAL-patch  000.0 ms  \n\n")
        return QSize(THUMBNAIL.width() + 10 + text.width(), max(THUMBNAIL.height(), text.height()))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def nextCheckState(self) -> None:
        """Only the session's method decides that."""

    def paintEvent(self, event: QPaintEvent) -> None:
        palette, words = self.palette(), self.rect().adjusted(THUMBNAIL.width() + 10, 1, 0, 0)
        with QPainter(self) as painter:
            self._paint_thumbnail(painter)
            painter.setPen(palette.placeholderText().color())
            below = words.adjusted(0, self.fontMetrics().height() + 4, 0, 0)
            painter.drawText(below, Qt.TextFlag.TextWordWrap, METHOD_SUMMARIES[self._method])
            painter.setPen(palette.text().color())
            if self.thumbnail:
                painter.drawText(
                    words, _Align.AlignRight, f"{1000 * self.thumbnail.seconds:.1f} ms"
                )
            font = QFont(self.font())
            font.setBold(True)
            font.setUnderline(self.hasFocus())
            painter.setFont(font)
            painter.setPen((palette.highlight() if self.isChecked() else palette.text()).color())
            painter.drawText(words, _Align.AlignLeft, self.text())

    def _paint_thumbnail(self, painter: QPainter) -> None:
        area, outline = QRectF(QRect(self.rect().topLeft(), THUMBNAIL)), QPainterPath()
        outline.addRoundedRect(area, 4, 4)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillPath(outline, QColor(0, 0, 4))
        if self.thumbnail:
            image = as_image(self.thumbnail.pixels)
            target = QRectF(area)
            target.setSize(
                image.size().toSizeF().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio)
            )
            target.moveCenter(area.center())
            painter.setClipPath(outline)
            painter.drawImage(target, image)
            painter.setClipping(False)

    def _refresh(self) -> None:
        thumbnail = self._session.thumbnails.get(self._method)
        if thumbnail is not self.thumbnail:
            self.thumbnail = thumbnail
            self.update()


class MethodCard(QFrame):
    def __init__(self, session: Session, method: str, controls: list[QWidget]) -> None:
        super().__init__()
        self._session, self._method = session, method
        self.button = MethodButton(session, method)
        layout = column(self.button, *controls, spacing=3)
        layout.setContentsMargins(7, 7, 7, 4)
        with_role(self, "card").setLayout(layout)
        session.request_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        is_chosen = self._session.request.settings.method == self._method
        if is_chosen != self.button.isChecked():
            self.button.setChecked(is_chosen)
            self.setProperty("chosen", is_chosen)
            self.style().polish(self)
            self.update()
