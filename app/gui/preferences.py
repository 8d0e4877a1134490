"""What the window remembers between runs: its layout and the recent files."""

from PySide6.QtCore import QByteArray, QSettings
from PySide6.QtWidgets import QMainWindow

_MOST_RECENT = 10


class Preferences:
    """Anything unreadable is ignored. QSettings merges what two instances save."""

    def __init__(self) -> None:
        self._store = QSettings(
            QSettings.Format.IniFormat, QSettings.Scope.UserScope, "jsal", "jsal"
        )

    def restore_layout(self, window: QMainWindow) -> None:
        geometry, docks = self._store.value("geometry"), self._store.value("docks")
        if isinstance(geometry, QByteArray) and isinstance(docks, QByteArray):
            window.restoreGeometry(geometry)
            window.restoreState(docks)

    def save_layout(self, geometry: QByteArray, docks: QByteArray) -> None:
        self._store.setValue("geometry", geometry)
        self._store.setValue("docks", docks)
        self._store.sync()

    def recent(self) -> list[str]:
        self._store.sync()
        stored = self._store.value("recent")
        paths = stored if isinstance(stored, list) else [stored]  # a list of one comes back bare
        return [path for path in paths if path and isinstance(path, str)]

    def add_recent(self, path: str) -> None:
        others = [other for other in self.recent() if other != path]
        self._store.setValue("recent", [path, *others][:_MOST_RECENT])
        self._store.sync()

    def clear_recent(self) -> None:
        self._store.remove("recent")
