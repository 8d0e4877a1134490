"""One dialog for every export: what the user gets, in which form and size, and where."""

from pathlib import Path
from typing import NamedTuple

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QRadioButton,
    QWidget,
)

from jsal_core.imaging.arrays import Size
from jsal_core.imaging.resizing import scaled
from jsal_core.media.frame import Source

from .dialogs import ask_for_folder
from .widgets import button, column, named, plain_label, row


class Form(NamedTuple):
    title: str
    output: str  # its name in `OUTPUTS`
    suffix: str = ""  # none for a folder


_SIZED = "overlay", "crop", "cutouts", "masks", "maps"
_SHORT_SIDES = 2160, 1080, 720, 480, 360
_ABOUT = {
    "As shown": "The view, with the reframing and the followed thing.",
    "Cut-outs": "The objects on transparency, for an editor.",
    "Masks and maps": "The main object in white, or the saliency map in grey.",
    "Clips": "A video of each event, with its sound.",
    "Data": "Where the objects are, and when.",
}
_DATA = (
    Form("Boxes, CSV", "boxes", ".csv"),
    Form("Boxes, JSON Lines", "boxes", ".jsonl"),
    Form("Events, CSV", "events", ".csv"),
    Form("The reframing's boxes, CSV", "crop", ".csv"),
    Form("MOTChallenge", "mot", ".txt"),
    Form("COCO", "coco", ".json"),
    Form("YOLO", "yolo"),
)


def forms_for(source: Source) -> dict[str, list[Form]]:
    """What can be made of this source, under the headings of `_ABOUT`."""
    is_video, is_one = source.is_timed, not source.is_timed and len(source.files) == 1
    png, suffix = ("PNG picture", ".png") if is_one else ("PNG pictures", "")
    own, own_suffix = ("Video", ".mp4") if is_video else (png if is_one else "Pictures", suffix)
    transparent = [
        Form("ProRes 4444 video", "cutouts", ".mov"),
        Form("VP9 video", "cutouts", ".webm"),
    ]
    return {
        "As shown": [
            Form(own, "overlay", own_suffix),
            Form(f"{own}, reframed, with nothing drawn", "crop", own_suffix),
        ],
        "Cut-outs": [*transparent * is_video, Form(png, "cutouts", suffix)],
        "Masks and maps": [
            Form(f"{output.title()}, {kind}", output, ending)
            for output in ("masks", "maps")
            for kind, ending in [("video", ".mp4")] * is_video + [(png, suffix)]
        ],
        "Clips": [Form("A folder of videos", "clips")] * is_video,
        "Data": list(_DATA),
    }


def default_name(source: Source, form: Form) -> str:
    return f"{Path(source.file_name).stem.lstrip('-')}-{form.output}{form.suffix}"


class ExportDialog(QDialog):
    """`shown` is the size of the view, and `whole` that of the source's pictures."""

    def __init__(
        self, parent: QWidget, source: Source, shown: Size, whole: Size, folder: Path
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self._source, self._forms, self._shown, self._whole = (
            source,
            forms_for(source),
            shown,
            whole,
        )
        self.kinds = {title: QRadioButton(title) for title in self._forms}
        self.format, self.sizes = named(QComboBox(), "Format"), named(QComboBox(), "Size")
        self.name, self.folder = QLineEdit(), QLineEdit(str(folder.absolute()))
        what, how = QFormLayout(), QFormLayout()
        for title, kind in self.kinds.items():
            kind.setEnabled(bool(self._forms[title]))
            kind.toggled.connect(self._list_forms)
            what.addRow(kind, plain_label(_ABOUT[title], "dim"))
        how.addRow("Fo&rmat", self.format)
        how.addRow("&Size", self.sizes)
        how.addRow("&Name", self.name)
        browse = button("Choose…", self._choose_folder)
        how.addRow("Folder", row(self.folder, browse, stretch=self.folder))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Export", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = column(spacing=16)
        layout.setContentsMargins(18, 16, 18, 14)
        layout.addLayout(what)
        layout.addLayout(how)
        layout.addWidget(buttons)
        self.setLayout(layout)
        self.format.currentIndexChanged.connect(self._suit_form)
        self.kinds["As shown"].setChecked(True)

    @property
    def form(self) -> Form:
        return self._offered[max(self.format.currentIndex(), 0)]

    @property
    def chosen_size(self) -> Size | None:
        size = self.sizes.currentData()
        return (size[0], size[1]) if size else None

    @property
    def path(self) -> Path:
        """With the format's suffix, if the name lacks it."""
        name, suffix = (
            self.name.text().strip() or default_name(self._source, self.form),
            self.form.suffix,
        )
        name += "" if name.lower().endswith(suffix) else suffix
        return Path(self.folder.text().strip()).expanduser() / name

    def _list_forms(self) -> None:
        self._offered = next(self._forms[t] for t, kind in self.kinds.items() if kind.isChecked())
        self.format.clear()
        self.format.addItems([form.title for form in self._offered])

    def _suit_form(self) -> None:
        form = self.form
        self.name.setText(default_name(self._source, form))
        self.sizes.clear()
        self.sizes.addItem("Full size")
        self.sizes.setEnabled(form.output in _SIZED and form.suffix != ".csv")
        full = self._shown if form.output == "overlay" else self._whole
        for side in _SHORT_SIDES if self.sizes.isEnabled() and form.output != "crop" else ():
            width, height = (n + n % 2 for n in scaled(full, side / min(full)))
            self.sizes.addItem(f"{width}×{height}", (width, height))

    def _choose_folder(self) -> None:
        if folder := ask_for_folder(self, "Export to"):
            self.folder.setText(str(folder))
