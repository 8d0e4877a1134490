"""What the window remembers between runs: its layout, its theme, and recent files and folders."""

import os
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from jsal_core.media.address import name_of

from .theme import THEMES

_MOST_RECENT = 10


class Preferences:
    """Anything unreadable is ignored. QSettings merges what two instances save."""

    def __init__(self) -> None:
        self._store = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "jsal", "jsal"
        )

    def layout(self) -> tuple[QByteArray, QByteArray]:
        """The window's geometry and its docks; empty if they are not known."""
        geometry, docks = self._store.value("geometry"), self._store.value("docks")
        if isinstance(geometry, QByteArray) and isinstance(docks, QByteArray):
            return geometry, docks
        return QByteArray(), QByteArray()

    def theme(self) -> str:
        name = self._store.value("theme")
        return str(name) if name in THEMES else THEMES[0]

    def save(self, geometry: QByteArray, docks: QByteArray, theme: str) -> None:
        for name, value in (("geometry", geometry), ("docks", docks), ("theme", theme)):
            self._store.setValue(name, value)
        self._store.setValue("recent", self.recent())
        self._store.sync()

    def export_folder(self) -> Path:
        folder = Path(str(self._store.value("export_folder") or ""))
        return folder if os.path.isdir(folder) else Path()  # noqa: PTH112

    def set_export_folder(self, folder: Path) -> None:
        self._store.setValue("export_folder", str(folder.absolute()))

    def recent(self) -> list[str]:
        self._store.sync()
        stored = self._store.value("recent")
        paths = stored if isinstance(stored, list) else [stored]  # a list of one comes back bare
        # An earlier release may have left a password in an address.
        return [name_of(path) for path in paths if path and isinstance(path, str)]

    def add_recent(self, path: str) -> None:
        others = [other for other in self.recent() if other != path]
        self._store.setValue("recent", [path, *others][:_MOST_RECENT])
        self._store.sync()

    def clear_recent(self) -> None:
        self._store.remove("recent")
