"""The light and the dark look."""

from importlib.resources import files
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from .icons import set_icon_colours

THEMES = ("system", "light", "dark")
_Role = QPalette.ColorRole
_COLOURS = {  # light, dark
    "window": ("#f1f3f6", "#1b1d23"),
    "card": ("#ffffff", "#24272f"),
    "chosen": ("#f2f8ff", "#222d3c"),
    "field": ("#ffffff", "#16181d"),
    "border": ("#d5d9e0", "#353945"),
    "track": ("#cdd2db", "#434856"),
    "hover": ("#e2e6ec", "#2f333d"),
    "selected": ("#cfe2f8", "#27466b"),
    "text": ("#1c2028", "#e6e8ec"),
    "dim": ("#5b6372", "#9ca3b1"),
    "faint": ("#9aa1ad", "#646b7a"),
    "accent": ("#1673d1", "#3d9cf0"),
    "warning": ("#c62d2d", "#ff6b66"),
    "notice": ("#ffe7ad", "#5a4414"),
}
_ROLES = {
    "window": (_Role.Window,),
    "card": (_Role.Button, _Role.AlternateBase, _Role.ToolTipBase, _Role.Base, _Role.Light),
    "border": (_Role.Mid, _Role.Midlight, _Role.Dark),
    "text": (_Role.WindowText, _Role.Text, _Role.ButtonText, _Role.ToolTipText),
    "dim": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Accent, _Role.Link),
}


class Theme(QObject):
    """One of `THEMES`. "system" is dark unless the system says that it is light."""

    def __init__(self, window: QWidget, name: str) -> None:
        super().__init__(window)
        self._window = window
        QApplication.setStyle("Fusion")  # the one style that takes a palette on every system
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)
        self.choose(name)

    def choose(self, name: str) -> None:
        self.name = name
        self._apply()

    def _apply(self) -> None:
        system_is_light = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Light
        is_light = self.name == "light" or (self.name == "system" and system_is_light)
        colours = {name: pair[0 if is_light else 1] for name, pair in _COLOURS.items()}
        palette = QPalette(QColor(colours["card"]), QColor(colours["window"]))
        for name, roles in _ROLES.items():
            for role in roles:
                palette.setColor(role, QColor(colours[name]))
        palette.setColor(_Role.HighlightedText, Qt.GlobalColor.white)
        for role in _ROLES["text"]:
            palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours["faint"]))
        QApplication.setPalette(palette)
        set_icon_colours(colours["text"], colours["faint"])
        assets = Path(str(files("jsal_assets") / "window.qss"))
        sheet = Template(assets.read_text(encoding="utf-8"))
        self._window.setStyleSheet(sheet.safe_substitute(colours, assets=assets.parent.as_posix()))
