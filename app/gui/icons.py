"""Icons from the Remix Icon font, which comes with QtAwesome.

QtAwesome itself is not imported, since that would delay the first frame by a tenth.
"""

import json
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap

_GLYPH_SIZE = 0.875  # of the icon's height
_colours = {"normal": QColor(), "disabled": QColor()}


def icon(name: str) -> QIcon:
    return QIcon(_Glyph(name))


def set_icon_colours(normal: str, disabled: str) -> None:
    """For every icon, from its next paint on."""
    _colours.update(normal=QColor(normal), disabled=QColor(disabled))


class _Glyph(QIconEngine):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._family, codes = _font()
        self._character = chr(int(codes[name], 16))

    def clone(self) -> QIconEngine:
        return _Glyph(self._name)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        font = QFont(self._family)
        font.setPixelSize(max(round(_GLYPH_SIZE * rect.height()), 1))
        painter.save()
        painter.setFont(font)
        painter.setPen(_colours["disabled" if mode == QIcon.Mode.Disabled else "normal"])
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, self._character)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            self.paint(painter, pixmap.rect(), mode, state)
        return pixmap


@cache
def _font() -> tuple[str, dict[str, str]]:
    """Its family, and each icon's character as a hexadecimal number."""
    folder = Path(str(distribution("qtawesome").locate_file("qtawesome/fonts")))
    font, codes = (next(folder.glob(f"remixicon*.{kind}")).read_bytes() for kind in ("ttf", "json"))
    number = QFontDatabase.addApplicationFontFromData(font)
    return QFontDatabase.applicationFontFamilies(number)[0], json.loads(codes)
