"""Every action, with its menu entry and its key. The playback keys are mpv's."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from jsal_core.media.camera import PREFIX, list_cameras
from jsal_core.media.sources import DEMO
from jsal_core.presets import BUILT_IN
from jsal_core.rendering.style import ASPECTS, VIEWS, parse_aspect
from jsal_core.settings import METHODS

if TYPE_CHECKING:
    from .window import Window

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

    def __init__(self, window: "Window") -> None:
        self._window, self._session = window, window.session
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._playback(bar.addMenu("&Playback"))
        self._view(bar.addMenu("&View"))
        self._tuning(bar.addMenu("&Tuning"))
        self._panels(bar.addMenu("&Window"))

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

    def _file(self, menu: QMenu) -> None:
        window, session, add = self._window, self._session, partial(self._add, menu)
        add("&Open…", window.ask_to_open, "Ctrl+O")
        add("Open &folder…", window.ask_to_open_folder, "Ctrl+Shift+O")
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(lambda: self._list_recent(recent))
        cameras = menu.addMenu("&Camera")
        cameras.aboutToShow.connect(lambda: self._list_cameras(cameras))
        sizes = menu.addMenu("Camera reso&lution")
        for size in _RESOLUTIONS:
            text = "{}×{}".format(*size) if size else "The camera's own"
            is_on = partial(lambda size: session.resolution == size, size)
            self._add(sizes, text, partial(session.set_resolution, size), (), is_on)
        add("&Demo clip", lambda: session.open(DEMO))
        menu.addSeparator()
        add("Save &snapshot…", window.capture.save_snapshot, "S")
        add("Copy s&napshot", window.capture.copy_snapshot, "Ctrl+C")
        self.record = add("Record…", window.capture.toggle_recording, "Ctrl+R")
        exports = menu.addMenu("&Export")
        for text, output, key in (
            ("&Boxes…", "boxes", "Ctrl+E"),
            ("&Overlay…", "overlay", "Ctrl+Shift+E"),
            ("&Reframed…", "crop", ""),
            ("&Maps…", "maps", ""),
            ("Mas&ks…", "masks", ""),
        ):
            self._add(exports, text, partial(window.exporter.ask_to_export, output), key)
        self._add(exports, "&Cancel export", window.exporter.task.cancel)
        menu.addSeparator()
        add("&Quit", window.close, "Ctrl+Q")

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._window.memory.recent():
            self._add(menu, _literal(path), partial(self._session.open, Path(path)))
        self._add(menu, "Clear", self._window.memory.clear_recent).setEnabled(
            len(menu.actions()) > 1
        )

    def _list_cameras(self, menu: QMenu) -> None:
        menu.clear()
        for camera in list_cameras():
            address = f"{PREFIX}{camera.number}"
            action = self._add(menu, _literal(camera.name), partial(self._session.open, address))
            action.setCheckable(True)
            action.setChecked(self._session.address == address)
        if menu.isEmpty():
            menu.addAction("No camera found").setEnabled(False)

    def _playback(self, menu: QMenu) -> None:
        session, add = self._session, partial(self._add, menu)
        self.play = add("Play", lambda: session.play(not session.is_playing), ("Space", "P"))
        back = add("Previous frame", lambda: session.step(-1), ",")
        forward = add("Next frame", lambda: session.step(1), ".")
        back.setIconText("‹")
        forward.setIconText("›")
        back.setToolTip("Previous frame (,)")
        forward.setToolTip("Next frame (.)")
        loop = add("Loop", lambda: session.set_loops(not session.loops), "L", lambda: session.loops)
        self.transport = [back, self.play, forward, loop]
        menu.addSeparator()
        add("To the start", lambda: session.seek(0), "Home")
        for text, seconds, key in _SKIPS:
            add(text, partial(session.skip, seconds), key)

    def _view(self, menu: QMenu) -> None:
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
        add("&Let go", lambda: session.follow(None), "Shift+N")
        menu.addSeparator()
        add("Zoom &in", lambda: window.canvas.zoom_by(1.5), ("+", "="))
        add("Zoom &out", lambda: window.canvas.zoom_by(1 / 1.5), "-")
        add("Fi&t", lambda: session.change(zoom=1.0), "0")
        add("&Full screen", window.toggle_full_screen, ("F", "F11"), window.isFullScreen)
        add("Leave full screen", window.leave_full_screen, "Esc")

    def _tuning(self, menu: QMenu) -> None:
        window, session, add = self._window, self._session, partial(self._add, menu)
        for number, method in enumerate(METHODS, 1):
            is_on = partial(lambda method: session.request.settings.method == method, method)
            add(method.title(), partial(session.tune, method=method), f"Ctrl+{number}", is_on)
        menu.addSeparator()
        built_in = menu.addMenu("&Built-in preset")
        for name, settings in BUILT_IN.items():
            self._add(built_in, name.title(), partial(session.change, settings=settings))
        add("&Open preset…", window.exporter.ask_to_open_preset)
        add("&Save preset…", window.exporter.ask_to_save_preset, "Ctrl+S")
        add("&Copy as command", window.exporter.copy_command, "Ctrl+Shift+C")
        for dock, entries in (
            (
                "Compare",
                (("&Pin as B", window.compare.pin), ("S&wap A and B", window.compare.swap)),
            ),
            (
                "Truth",
                (
                    ("Open &masks…", window.truth.ask_for_masks),
                    ("&Draw the true box", window.truth.draw_box),
                    ("Colour the &errors", window.truth.errors.toggle),
                    ("C&lear the truth", window.truth.clear),
                    ("Sweep", window.truth.sweep.start),
                ),
            ),
        ):
            menu.addSeparator()
            for text, act in entries:
                add(text, partial(window.in_dock, dock, act))

    def _panels(self, menu: QMenu) -> None:
        for number, dock in enumerate(self._window.docks.values(), 2):
            action = dock.toggleViewAction()
            action.setShortcut(QKeySequence(f"F{number}"))
            menu.addAction(action)
        menu.addSeparator()
        self._add(menu, "&Reset layout", self._window.reset_layout)


def _literal(text: str) -> str:
    """A name in a menu, where & would mark a key and a tab a shortcut."""
    return text.replace("&", "&&").replace("\t", " ")
