"""Icons from the Remix Icon font, through QtAwesome."""

from functools import cache
from pathlib import Path
from typing import Any

import qtawesome
from PySide6.QtGui import QColor, QIcon

# Icons keep these objects, so changing them in place recolours every icon.
_NORMAL, _DISABLED = QColor(), QColor()


def icon(name: str) -> QIcon:
    return _font().icon(f"ri.{name}", color=_NORMAL, color_disabled=_DISABLED)


def set_icon_colours(normal: str, disabled: str) -> None:
    _NORMAL.setRgba(QColor(normal).rgba())
    _DISABLED.setRgba(QColor(disabled).rgba())


@cache
def _font() -> Any:
    """Not `qtawesome.icon`, which loads twelve fonts and, on Windows, installs them."""
    folder = Path(qtawesome.__file__).with_name("fonts")
    font, names = (next(folder.glob(f"remixicon*.{suffix}")).name for suffix in ("ttf", "json"))
    return qtawesome.IconicFont(("ri", font, names, str(folder)))
