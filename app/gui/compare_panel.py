"""A/B: the live settings beside pinned ones, or beside a baseline."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QSizePolicy, QWidget

from jsal_core.settings import BASELINE_TITLES, Settings

from .session import Session
from .widgets import Panel, button, icon_button, named, plain_label, row


class ComparePanel(Panel):
    """A bar above the picture. The panes carry their own labels."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._pinned: Settings | None = None
        self.b_side = named(QComboBox(), "B side")
        self.b_side.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.b_side.addItems(["Pinned settings", *BASELINE_TITLES.values()])
        self.b_side.currentIndexChanged.connect(self._ask)
        self.pin_button = button("Pin A as B", self.pin, "Make the present settings the B side.")
        self._swap_button = button("Swap", self.swap, "Exchange the live and the pinned settings.")
        tip = "Fill each half with the part around the main object."
        self.close_up = named(QCheckBox("Zoom to the object"), "Zoom to the object", tip)
        self.close_up.setChecked(True)
        self.close_up.toggled.connect(self._ask)
        gap = QWidget()
        layout = row(
            plain_label("A follows the sliders. B is"),
            self.b_side,
            self.pin_button,
            self._swap_button,
            gap,
            self.close_up,
            icon_button("close-line", "Close Compare", self.close_requested.emit),
            stretch=gap,
        )
        layout.setContentsMargins(10, 4, 4, 4)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self._ask()

    def pin(self) -> None:
        self._pinned = self.session.request.settings
        self.b_side.setCurrentIndex(0)
        self._ask()

    def swap(self) -> None:
        if self._pinned and self.b_side.currentIndex() == 0:
            live, self._pinned = self._pinned, self.session.request.settings
            self.session.change(settings=live)
            self._ask()

    def _ask(self) -> None:
        if self.is_active:
            self._pinned = self._pinned or self.session.request.settings
        b_side = [self._pinned, *BASELINE_TITLES][self.b_side.currentIndex()]
        self._swap_button.setEnabled(isinstance(b_side, Settings))
        close_up = self.close_up.isChecked()
        self.session.change(b_side=b_side if self.is_active else None, close_up=close_up)
