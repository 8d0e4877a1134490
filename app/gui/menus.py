"""The menus after File, with their keys. The playback keys are mpv's."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow

from jsal_core.presets import BUILT_IN
from jsal_core.rendering.style import ASPECTS, VIEWS, parse_aspect
from jsal_core.settings import METHOD_TITLES

from ..playback.player import Span
from .actions import Actions
from .backgrounds import ask_for_colour, ask_for_picture
from .canvas import Canvas
from .full_screen import FullScreen
from .help import show_about, show_keys
from .panels import ICONS, Panels
from .preset_actions import PresetActions
from .session import Session
from .theme import THEMES, Theme

_SKIPS = (
    ("Back 1 s", -1, "Shift+Left"),
    ("Forward 1 s", 1, "Shift+Right"),
    ("Back 5 s", -5, "Left"),
    ("Forward 5 s", 5, "Right"),
    ("Back 1 min", -60, "Down"),
    ("Forward 1 min", 60, "Up"),
)
_EVENT_JUMPS = ("Next event", 1, ("E", "PgUp")), ("Previous event", -1, ("Shift+E", "PgDown"))


class Menus:
    def __init__(self, window: QMainWindow, session: Session, actions: Actions) -> None:
        self._window, self._session, self._actions = window, session, actions

    def add_playback(self, panels: Panels) -> None:
        menu, session = self._window.menuBar().addMenu("&Playback"), self._session
        add = partial(self._actions.add, menu)
        moves = partial(add, enabled=lambda: session.frame_count > 1)
        marks = partial(add, enabled=lambda: session.has_timeline)
        add(
            "Play",
            lambda: session.play(not session.is_playing),
            ("Space", "P"),
            icon_name="play-fill",
        )
        moves("Previous frame", lambda: session.step(-1), ",", icon_name="skip-back-mini-fill")
        moves("Next frame", lambda: session.step(1), ".", icon_name="skip-forward-mini-fill")
        menu.addSeparator()
        moves(
            "Loop",
            lambda: session.set_loops(not session.loops),
            "L",
            icon_name="repeat-2-line",
            ticked=lambda: session.loops,
        )
        marks("Set the in point", session.mark_in, "I", icon_name="login-box-line")
        marks("Set the out point", session.mark_out, "O", icon_name="logout-box-r-line")
        add(
            "Clear in and out",
            lambda: session.set_span(Span()),
            "X",
            icon_name="close-line",
            enabled=lambda: session.span != Span(),
        )
        menu.addSeparator()
        moves("To the start", lambda: session.seek(0), "Home")
        for text, seconds, key in _SKIPS:
            moves(text, partial(session.skip, seconds), key)
        menu.addSeparator()
        for text, direction, keys in _EVENT_JUMPS:
            marks(text, partial(panels.use, "Events", partial(panels.events.jump, direction)), keys)

    def add_view(self, canvas: Canvas, full_screen: FullScreen, theme: Theme) -> None:
        menu, session = self._window.menuBar().addMenu("&View"), self._session
        add = partial(self._actions.add, menu)

        def toggle(text: str, option: str, key: str, icon_name: str) -> None:
            def is_on() -> bool:
                return getattr(session.request.style, option)

            def flip() -> None:
                session.restyle(**{option: not is_on()})

            add(text, flip, key, icon_name=icon_name, ticked=is_on)

        for number, (view, title) in enumerate(VIEWS.items(), 1):
            is_on = _is(lambda: session.request.style.view, view)
            add(title, partial(session.show_view, view), str(number), ticked=is_on)
        add("Background &colour…", partial(ask_for_colour, self._window, session))
        add("Background &picture…", partial(ask_for_picture, self._window, session))
        menu.addSeparator()

        def toggle_region() -> None:
            if session.request.roi:
                session.change(roi=None)
            else:
                hint = "Drag the region to look in. A click cancels."
                canvas.start_drawing(hint, lambda box: session.change(roi=box))

        add(
            "Re&gion of interest",
            toggle_region,
            "R",
            icon_name="crop-line",
            ticked=lambda: session.request.roi,
        )
        toggle("&Boxes", "boxes", "B", "shape-line")
        toggle("&Mirror", "mirror", "M", "arrow-left-right-line")
        reframe = menu.addMenu("&Reframe")
        for text in ("Off", *ASPECTS):
            aspect = None if text == "Off" else parse_aspect(text)
            is_on = _is(lambda: session.request.aspect, aspect)
            self._actions.add(reframe, text, partial(session.change, aspect=aspect), ticked=is_on)
        add("Follow the &next object", session.follow_next, "N")
        add_while_following = partial(add, enabled=lambda: session.request.prompts)
        add_while_following("&Undo the last click", session.undo_click, "Ctrl+Z")
        add_while_following("Stop fo&llowing", lambda: session.change(prompts=()), "Shift+N")

        def escape() -> None:
            if session.request.prompts:
                session.change(prompts=())
            else:
                full_screen.leave()

        QShortcut(QKeySequence("Esc"), self._window).activated.connect(escape)
        menu.addSeparator()
        add("Zoom &in", lambda: canvas.zoom_by(1.5), ("+", "="))
        add("Zoom &out", lambda: canvas.zoom_by(1 / 1.5), "-")
        add("Fi&t", lambda: session.change(zoom=1.0), "0")
        add("&Full screen", full_screen.toggle, ("F", "F11"), icon_name="fullscreen-line")
        add(
            "Leave full screen",
            full_screen.leave,
            icon_name="fullscreen-exit-line",
            enabled=self._window.isFullScreen,
        )
        themes = menu.addMenu("T&heme")
        for name in THEMES:
            is_on = _is(lambda: theme.name, name)
            self._actions.add(themes, name.title(), partial(theme.choose, name), ticked=is_on)

    def add_tuning(self, presets: PresetActions, panels: Panels) -> None:
        menu, session = self._window.menuBar().addMenu("&Tuning"), self._session
        add = partial(self._actions.add, menu)
        for number, (method, title) in enumerate(METHOD_TITLES.items(), 1):
            is_on = _is(lambda: session.request.settings.method, method)
            add(title, partial(session.choose_method, method), f"Ctrl+{number}", ticked=is_on)
        menu.addSeparator()
        built_in = menu.addMenu("&Built-in preset")
        for name, settings in BUILT_IN.items():
            self._actions.add(built_in, name.title(), partial(session.change, settings=settings))
        add("&Open preset…", presets.ask_to_open_preset)
        add("&Save preset…", presets.ask_to_save_preset, "Ctrl+S")
        add("&Copy as command", presets.copy_command, "Ctrl+Shift+C")
        compare, truth = panels.compare, panels.truth
        entries: dict[str, dict[str, Callable[[], object]]] = {
            "Compare": {"&Pin as B": compare.pin, "S&wap A and B": compare.swap},
            "Truth": {
                "Open &masks…": truth.ask_for_masks,
                "&Draw the true box": truth.draw_box,
                "Colour the &errors": truth.errors.click,
                "C&lear the truth": truth.clear,
                "Sweep": truth.start_sweep,
                "Copy the scoring command": truth.copy_command,
            },
        }
        for dock, acts in entries.items():
            menu.addSeparator()
            for text, act in acts.items():
                add(text, partial(panels.use, dock, act))

    def add_panels(self, panels: Panels) -> None:
        menu = self._window.menuBar().addMenu("&Window")
        for number, (title, dock) in enumerate(panels.docks.items(), 2):
            self._actions.adopt(menu, dock.toggleViewAction(), f"F{number}", ICONS[title])
        menu.addSeparator()
        self._actions.add(menu, "&Reset layout", panels.reset_layout)

    def add_help(self) -> None:
        window, actions = self._window, self._actions
        menu = window.menuBar().addMenu("&Help")
        actions.add(menu, "&Keys", lambda: show_keys(window, actions), ("F1", "?"))
        actions.add(menu, "&About JSAL", lambda: show_about(window))


def _is(present: Callable[[], object], value: object) -> Callable[[], bool]:
    return lambda: present() == value
