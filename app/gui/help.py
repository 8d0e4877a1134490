"""Help: the keys, and About."""

from html import escape
from importlib.metadata import version

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLabel, QMessageBox, QWidget

from .actions import Actions, key_names
from .widgets import button, column, row

_MOUSE = {
    "Follow a thing, or add a part": "Click",
    "Remove a part": "Right click",
    "Follow what is in a box": "Shift+Drag",
    "Stop, or leave full screen": "Esc",
    "Zoom": "Wheel",
    "Pan": "Drag",
    "Full screen": "Double click",
}
_COLUMNS = (("Playback", "Mouse"), ("View",), ("File", "Tuning", "Window", "Help"))
_ABOUT = """<h3>JSAL {}</h3>
<p>Finds and follows the salient object in a camera, a video or pictures, on a CPU.</p>
<p>JSAL-pixel and JSAL-patch are the methods of M. M. I. Lie's thesis (UTFPR, 2018). Fusion adds
small trained networks to the same upsampling.</p>
<p>MIT licence. Built on Qt, OpenCV, FFmpeg, NumPy and numba, with icons from Remix Icon.</p>"""


def show_keys(window: QWidget, actions: Actions) -> None:
    groups = {
        title: {action.iconText().rstrip("…"): key_names(action) for action in group}
        for title, group in actions.keys.items()
    } | {"Mouse": _MOUSE}

    def section(title: str) -> str:
        lines = (
            f"<tr><td>{escape(text)}&emsp;</td><td><b>{escape(keys)}</b></td></tr>"
            for text, keys in groups[title].items()
        )
        colour = window.palette().highlight().color().name()
        heading = f"<td colspan=2 style='padding-top:10px; color:{colour}'><b>{title}</b></td>"
        return f"<tr>{heading}</tr>{''.join(lines)}"

    labels = [QLabel(f"<table>{''.join(map(section, titles))}</table>") for titles in _COLUMNS]
    for label in labels:
        label.setAlignment(Qt.AlignmentFlag.AlignTop)
    dialog, layout = QDialog(window), column(row(*labels, spacing=36))
    layout.addWidget(button("Close", dialog.reject), 0, Qt.AlignmentFlag.AlignRight)
    layout.setContentsMargins(20, 6, 20, 14)
    dialog.setLayout(layout)
    dialog.setWindowTitle("Keys")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def show_about(window: QWidget) -> None:
    box = QMessageBox(
        QMessageBox.Icon.NoIcon, "About JSAL", _ABOUT.format(version("jsal")), parent=window
    )
    box.addButton("Close", QMessageBox.ButtonRole.RejectRole)
    box.setIconPixmap(window.windowIcon().pixmap(64))
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
