"""Keeping the settings as a preset file, or all that is shown as a command on the clipboard."""

from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from jsal_core.errors import HIDDEN, JsalError
from jsal_core.presets import load_preset, save_preset

from ..command_line import run_command
from .dialogs import ask_to_open, ask_to_save, file_filter
from .export_dialog import default_name, forms_for
from .session import Session

_PRESETS = file_filter("Presets", [".toml"])


class PresetActions:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window

    def ask_to_open_preset(self) -> None:
        if path := ask_to_open(self._window, "Open preset", _PRESETS):
            self.open_preset(path)

    def open_preset(self, path: Path) -> None:
        try:
            self._session.change(settings=load_preset(path))
            self._session.notice.emit(f"Applied {path}")
        except JsalError as error:
            self._session.problem.emit(str(error))

    def ask_to_save_preset(self) -> None:
        if path := ask_to_save(self._window, "Save preset", "preset.toml", _PRESETS):
            try:
                save_preset(self._session.request.settings, path)
                self._session.notice.emit(f"Saved {path}")
            except JsalError as error:
                self._session.problem.emit(str(error))

    def copy_command(self) -> None:
        session = self._session
        source = session.source
        name = source.name if source else "SOURCE"
        overlay = (
            default_name(source, forms_for(source)["As shown"][0]) if source else "overlay.mp4"
        )
        command = run_command(name, session.job(boxes=Path("-"), overlay=Path(overlay)))
        QApplication.clipboard().setText(command)
        session.notice.emit(
            "Command copied"
            + (f". Put what is hidden in place of {HIDDEN}" if HIDDEN in name else "")
        )
