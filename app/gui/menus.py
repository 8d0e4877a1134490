"""Every action, with its menu entry and its key. The playback keys are mpv's."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from jsal_core.export.job import OUTPUTS
from jsal_core.media.camera import PREFIX, list_cameras
from jsal_core.media.sources import DEMO, VIDEO_SUFFIXES
from jsal_core.media.stills import PICTURE_SUFFIXES
from jsal_core.presets import BUILT_IN
from jsal_core.rendering.style import ASPECTS, VIEWS, parse_aspect
from jsal_core.settings import METHODS

from .canvas import Canvas
from .capture import Capture
from .dialogs import ask_for_folder, ask_to_open, file_filter
from .exporter import Exporter
from .full_screen import FullScreen
from .panels import Panels
from .preferences import Preferences
from .preset_actions import PresetActions
from .session import Session

_EXPORT_KEYS = {"boxes": "Ctrl+E", "overlay": "Ctrl+Shift+E"}
_RESOLUTIONS = (None, (320, 240), (640, 480), (1280, 720), (1920, 1080))
_SKIPS = (
    ("Back 1 s", -1, "Shift+Left"),
    ("Forward 1 s", 1, "Shift+Right"),
    ("Back 5 s", -5, "Left"),
    ("Forward 5 s", 5, "Right"),
    ("Back 1 min", -60, "Down"),
    ("Forward 1 min", 60, "Up"),
)


class Menus:
    """Ticks are derived from the session each time a menu opens."""

    def __init__(self, window: QMainWindow, session: Session) -> None:
        self._window, self._session = window, session

    def _add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        keys: str | Sequence[str] = (),
        ticked: Callable[[], bool] | None = None,
    ) -> QAction:
        action = QAction(text, menu)
        action.triggered.connect(lambda: act())
        menu.addAction(action)
        if keys:
            action.setShortcuts(
                [QKeySequence(k) for k in ([keys] if isinstance(keys, str) else keys)]
            )
            self._window.addAction(action)  # so that the key works with the menu bar hidden
        if ticked:
            action.setCheckable(True)
            action.setChecked(ticked())
            menu.aboutToShow.connect(lambda: action.setChecked(ticked()))
        return action

    def add_file(self, preferences: Preferences, capture: Capture, exporter: Exporter) -> None:
        menu = self._window.menuBar().addMenu("&File")
        window, session, add = self._window, self._session, partial(self._add, menu)
        add("&Open…", self._ask_to_open, "Ctrl+O")
        add("Open &folder…", self._ask_to_open_folder, "Ctrl+Shift+O")
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(lambda: self._list_recent(recent, preferences))
        cameras = menu.addMenu("&Camera")
        cameras.aboutToShow.connect(lambda: self._list_cameras(cameras))
        sizes = menu.addMenu("Camera reso&lution")
        for size in _RESOLUTIONS:
            text = "{}×{}".format(*size) if size else "The camera's own"
            is_on = partial(lambda size: session.resolution == size, size)
            self._add(sizes, text, partial(session.set_resolution, size), (), is_on)
        add("&Demo clip", lambda: session.open(DEMO))
        menu.addSeparator()
        add("Save &snapshot…", capture.save_snapshot, "S")
        add("Copy s&napshot", capture.copy_snapshot, "Ctrl+C")
        self.record = add("Record…", capture.toggle_recording, "Ctrl+R")
        exports = menu.addMenu("&Export")
        for name, output in OUTPUTS.items():
            export = partial(exporter.ask_to_export, name)
            self._add(exports, f"&{output.title}…", export, _EXPORT_KEYS.get(name, ""))
        self._add(exports, "&Cancel export", exporter.task.cancel)
        menu.addSeparator()
        add("&Quit", window.close, "Ctrl+Q")

    def _ask_to_open(self) -> None:
        kinds = file_filter("Videos and pictures", sorted(VIDEO_SUFFIXES | PICTURE_SUFFIXES))
        if path := ask_to_open(self._window, "Open", kinds):
            self._session.open(path)

    def _ask_to_open_folder(self) -> None:
        if path := ask_for_folder(self._window, "Open a folder of pictures"):
            self._session.open(path)

    def _list_recent(self, menu: QMenu, preferences: Preferences) -> None:
        menu.clear()
        for path in preferences.recent():
            self._add(menu, _literal(path), partial(self._session.open, Path(path)))
        self._add(menu, "Clear", preferences.clear_recent).setEnabled(len(menu.actions()) > 1)

    def _list_cameras(self, menu: QMenu) -> None:
        menu.clear()
        for camera in list_cameras():
            address = f"{PREFIX}{camera.number}"
            action = self._add(menu, _literal(camera.name), partial(self._session.open, address))
            action.setCheckable(True)
            action.setChecked(self._session.address == address)
        if menu.isEmpty():
            menu.addAction("No camera found").setEnabled(False)

    def add_playback(self) -> list[QAction]:
        """Returns the actions for previous frame, play, next frame and loop."""
        menu = self._window.menuBar().addMenu("&Playback")
        session, add = self._session, partial(self._add, menu)
        self.play = add("Play", lambda: session.play(not session.is_playing), ("Space", "P"))
        back = add("Previous frame", lambda: session.step(-1), ",")
        forward = add("Next frame", lambda: session.step(1), ".")
        back.setIconText("‹")
        forward.setIconText("›")
        back.setToolTip("Previous frame (,)")
        forward.setToolTip("Next frame (.)")
        loop = add("Loop", lambda: session.set_loops(not session.loops), "L", lambda: session.loops)
        menu.addSeparator()
        add("To the start", lambda: session.seek(0), "Home")
        for text, seconds, key in _SKIPS:
            add(text, partial(session.skip, seconds), key)
        return [back, self.play, forward, loop]

    def add_view(self, canvas: Canvas, full_screen: FullScreen) -> None:
        menu = self._window.menuBar().addMenu("&View")
        window, session, add = self._window, self._session, partial(self._add, menu)

        def toggle(text: str, option: str, key: str) -> None:
            def is_on() -> bool:
                return getattr(session.request.style, option)

            add(text, lambda: session.restyle(**{option: not is_on()}), key, is_on)

        for number, (view, title) in enumerate(VIEWS.items(), 1):
            is_on = partial(lambda view: session.request.style.view == view, view)
            add(title, partial(session.restyle, view=view), str(number), is_on)
        menu.addSeparator()
        toggle("&Boxes", "boxes", "B")
        toggle("&Mirror", "mirror", "M")
        reframe = menu.addMenu("&Reframe")
        for text in ("Off", *ASPECTS):
            aspect = None if text == "Off" else parse_aspect(text)
            is_on = partial(lambda aspect: session.request.aspect == aspect, aspect)
            self._add(reframe, text, partial(session.change, aspect=aspect), (), is_on)
        add("Follow the &next object", session.follow_next, "N")
        add("Stop fo&llowing", lambda: session.follow(None), "Shift+N")
        menu.addSeparator()
        add("Zoom &in", lambda: canvas.zoom_by(1.5), ("+", "="))
        add("Zoom &out", lambda: canvas.zoom_by(1 / 1.5), "-")
        add("Fi&t", lambda: session.change(zoom=1.0), "0")
        add("&Full screen", full_screen.toggle, ("F", "F11"), window.isFullScreen)
        add("Leave full screen", full_screen.leave, "Esc")

    def add_tuning(self, presets: PresetActions, panels: Panels) -> None:
        menu = self._window.menuBar().addMenu("&Tuning")
        session, add = self._session, partial(self._add, menu)
        for number, method in enumerate(METHODS, 1):
            is_on = partial(lambda method: session.request.settings.method == method, method)
            add(method.title(), partial(session.tune, method=method), f"Ctrl+{number}", is_on)
        menu.addSeparator()
        built_in = menu.addMenu("&Built-in preset")
        for name, settings in BUILT_IN.items():
            self._add(built_in, name.title(), partial(session.change, settings=settings))
        add("&Open preset…", presets.ask_to_open_preset)
        add("&Save preset…", presets.ask_to_save_preset, "Ctrl+S")
        add("&Copy as command", presets.copy_command, "Ctrl+Shift+C")
        for dock, entries in (
            (
                "Compare",
                (("&Pin as B", panels.compare.pin), ("S&wap A and B", panels.compare.swap)),
            ),
            (
                "Truth",
                (
                    ("Open &masks…", panels.truth.ask_for_masks),
                    ("&Draw the true box", panels.truth.draw_box),
                    ("Colour the &errors", panels.truth.errors.toggle),
                    ("C&lear the truth", panels.truth.clear),
                    ("Sweep", panels.truth.sweep.start),
                ),
            ),
        ):
            menu.addSeparator()
            for text, act in entries:
                add(text, partial(panels.use, dock, act))

    def add_panels(self, panels: Panels) -> None:
        menu = self._window.menuBar().addMenu("&Window")
        for number, dock in enumerate(panels.docks.values(), 2):
            action = dock.toggleViewAction()
            action.setShortcut(QKeySequence(f"F{number}"))
            menu.addAction(action)
        menu.addSeparator()
        self._add(menu, "&Reset layout", panels.reset_layout)


def _literal(text: str) -> str:
    """A name in a menu, where & would underline a key and a tab a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")
