"""The window's actions by name, for the menus, the bars and the list of keys."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from .icons import icon


class Actions:
    """Whether an action is ticked or enabled is derived from the state, by `refresh`."""

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._named: dict[str, QAction] = {}
        self._derived: list[tuple[Callable[[bool], None], Callable[[], object]]] = []
        self.keys: dict[str, list[QAction]] = {}  # those that have a key, by menu

    def __getitem__(self, text: str) -> QAction:
        """The action that was added with this text, without its & and its …"""
        return self._named[text]

    def add(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        keys: str | Sequence[str] = (),
        *,
        icon_name: str = "",
        ticked: Callable[[], object] | None = None,
        enabled: Callable[[], object] | None = None,
    ) -> QAction:
        action = QAction(text, menu)
        action.triggered.connect(lambda: act())
        action.triggered.connect(self.refresh)
        action.setCheckable(ticked is not None)
        for setter, state in ((action.setChecked, ticked), (action.setEnabled, enabled)):
            self._derived += [(setter, state)] if state else []
        return self.adopt(menu, action, keys, icon_name)

    def adopt(
        self, menu: QMenu, action: QAction, keys: str | Sequence[str], icon_name: str
    ) -> QAction:
        """Like `add`, for an action that Qt made."""
        name = action.text().replace("&", "").rstrip("…")
        self._named[name] = action
        menu.addAction(action)
        if icon_name:
            action.setIcon(icon(icon_name))
            action.setIconVisibleInMenu(not action.isCheckable())  # it would hide the tick
        if keys:
            action.setShortcuts(
                [QKeySequence(k) for k in ([keys] if isinstance(keys, str) else keys)]
            )
            action.setToolTip(f"{name} ({key_names(action)})")
            self._window.addAction(action)  # so that the key works with the menu bar hidden
            self.keys.setdefault(menu.title().replace("&", ""), []).append(action)
        return action

    def refresh(self) -> None:
        for setter, state in self._derived:
            setter(bool(state()))


def key_names(action: QAction) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    return " or ".join(key.toString(native) for key in action.shortcuts())
