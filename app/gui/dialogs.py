"""Asking for a file, a folder or an address."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMessageBox,
    QVBoxLayout,
    QWidget,
)

from jsal_core.errors import HIDDEN


def file_filter(kind: str, suffixes: Iterable[str]) -> str:
    """In both letter cases, because GNOME's dialog tells IMG_0001.JPG from *.jpg."""
    return f"{kind} ({' '.join(f'*{suffix} *{suffix.upper()}' for suffix in suffixes)})"


def ask_to_open(parent: QWidget, title: str, kinds: str) -> Path | None:
    dialog = QFileDialog(parent, title, filter=f"{kinds};;All files (*)")
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return _answer(dialog)


def ask_for_folder(parent: QWidget, title: str) -> Path | None:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    return _answer(dialog)


def ask_for_address(parent: QWidget, start: str = "") -> tuple[str, bool] | None:
    """The address, and whether to read it as a live stream whatever it looks like."""
    dialog, field = QDialog(parent), QLineEdit(start)
    dialog.setWindowTitle("Open stream")
    again = f"\nType the login in place of {HIDDEN}. It is never saved." if HIDDEN in start else ""
    label = QLabel(f"An &address, such as rtsp://user:password@camera.local/stream{again}")
    label.setBuddy(field)
    live = QCheckBox("&Live: show the newest frame, and reconnect when it ends")
    live.setToolTip("RTSP cameras and Motion JPEG are live without this.")
    kinds = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(kinds.Open | kinds.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    layout = QVBoxLayout(dialog)
    for widget in (label, field, live, buttons):
        layout.addWidget(widget)
    dialog.resize(560, 0)
    address = field.text().strip() if dialog.exec() else ""
    dialog.deleteLater()
    return (address, live.isChecked()) if address else None


def ask_to_save(parent: QWidget, title: str, name: str, kinds: str) -> Path | None:
    """Adds `name`'s suffix if none is typed, and asks before replacing a file."""
    dialog = QFileDialog(parent, title, filter=kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.selectFile(name)
    path = _answer(dialog)
    if path is None or path.suffix:
        return path
    # Not Qt's default suffix: GNOME's dialog asks about the typed name, before Qt would add it.
    path = path.with_name(path.name + Path(name).suffix)
    question = f"{path.name} already exists. Replace it?"
    return path if not path.exists() or confirm(parent, title, question) else None


def confirm(parent: QWidget, title: str, text: str) -> bool:
    buttons = QMessageBox.StandardButton
    box = QMessageBox(QMessageBox.Icon.Warning, title, text, buttons.Yes | buttons.No, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(buttons.No)
    answer = box.exec()
    box.deleteLater()
    return answer == buttons.Yes


def _answer(dialog: QFileDialog) -> Path | None:
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    chosen = dialog.selectedFiles() if dialog.exec() else []
    dialog.deleteLater()
    return Path(chosen[0]) if chosen else None
