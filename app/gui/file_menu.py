"""The File menu: sources, snapshots, recordings and exports."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu

from jsal_core.errors import HIDDEN
from jsal_core.media.address import is_address
from jsal_core.media.camera import PREFIX, list_cameras
from jsal_core.media.files import VIDEO_SUFFIXES
from jsal_core.media.sources import DEMO
from jsal_core.media.stills import PICTURE_SUFFIXES

from .actions import Actions
from .capture import Capture
from .dialogs import ask_for_address, ask_for_folder, ask_to_open, file_filter
from .exporter import Exporter
from .preferences import Preferences
from .session import Session
from .virtual_camera import VirtualCamera

_RESOLUTIONS = (None, (320, 240), (640, 480), (1280, 720), (1920, 1080))


class FileMenu:
    def __init__(
        self,
        window: QMainWindow,
        session: Session,
        actions: Actions,
        preferences: Preferences,
        capture: Capture,
        exporter: Exporter,
        camera: VirtualCamera,
    ) -> None:
        self._window, self._session, self._preferences = window, session, preferences
        menu = window.menuBar().addMenu("&File")
        add = partial(actions.add, menu)
        add("&Open…", self._ask_to_open, "Ctrl+O", icon_name="folder-open-line")
        add("Open &folder…", self._ask_to_open_folder, "Ctrl+Shift+O")
        add("Open strea&m…", self._ask_for_stream, "Ctrl+U", icon_name="base-station-line")
        self._recent = menu.addMenu("Open &recent")
        self._recent.aboutToShow.connect(self._list_recent)
        self.cameras = menu.addMenu("&Camera")
        self.cameras.aboutToShow.connect(self._list_cameras)
        sizes = menu.addMenu("Camera reso&lution")
        for size in _RESOLUTIONS:
            text = "{}×{}".format(*size) if size else "The camera's own"
            is_on = partial(lambda size: session.resolution == size, size)
            actions.add(sizes, text, partial(session.set_resolution, size), ticked=is_on)
        add("&Demo clip", lambda: session.open(DEMO))
        menu.addSeparator()
        add("Save &snapshot…", capture.save_snapshot, "S", icon_name="camera-line")
        add("Copy s&napshot", capture.copy_snapshot, "Ctrl+C")
        add("Record…", capture.toggle_recording, "Ctrl+R", icon_name="record-circle-line")
        add("&Export…", exporter.ask_to_export, "Ctrl+E", icon_name="download-2-line")
        add("Cancel e&xport", exporter.task.cancel)
        add(
            "&Virtual camera",
            camera.toggle,
            "V",
            icon_name="vidicon-line",
            ticked=lambda: camera.sink,
        )
        menu.addSeparator()
        add("&Quit", window.close, "Ctrl+Q")

    def _ask_to_open(self) -> None:
        kinds = file_filter("Videos and pictures", sorted(VIDEO_SUFFIXES | PICTURE_SUFFIXES))
        if path := ask_to_open(self._window, "Open", kinds):
            self._session.open(path)

    def _ask_to_open_folder(self) -> None:
        if path := ask_for_folder(self._window, "Open a folder of pictures"):
            self._session.open(path)

    def _ask_for_stream(self, start: str = "") -> None:
        address, live = ask_for_address(self._window, start) or ("", False)
        if is_address(address):
            self._session.open(address, live=live)
        elif address:  # not quoted, as a password could not be told in it
            self._session.problem.emit("An address must start with rtsp://, http:// or https://")

    def _open_recent(self, name: str) -> None:
        if not is_address(name):
            self._session.open(Path(name))
        elif HIDDEN in name:
            self._ask_for_stream(name)
        else:
            self._session.open(name)

    def _list_recent(self) -> None:
        self._recent.clear()
        paths = self._preferences.recent()
        for path in paths:
            _add_entry(self._recent, path, partial(self._open_recent, path))
        _add_entry(self._recent, "Clear", self._preferences.clear_recent).setEnabled(bool(paths))

    def _list_cameras(self) -> None:
        self.cameras.clear()
        for camera in (camera for camera in list_cameras() if not camera.is_own_output):
            address = f"{PREFIX}{camera.number}"
            action = _add_entry(self.cameras, camera.name, partial(self._session.open, address))
            action.setCheckable(True)
            action.setChecked(self._session.address == address)
        if self.cameras.isEmpty():
            self.cameras.addAction("No camera found").setEnabled(False)


def _add_entry(menu: QMenu, name: str, act: Callable[[], object]) -> QAction:
    """With the name as it is: & would underline a key, and a tab would start a shortcut."""
    action = menu.addAction(name.replace("&", "&&").replace("\t", " "))
    action.triggered.connect(lambda: act())
    return action
