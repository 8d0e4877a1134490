"""The three methods, each with its sliders, and the settings of the boxes."""

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QWidget

from jsal_core.settings import METHODS, PARAMETERS

from .method_card import THUMBNAIL, MethodCard
from .session import Session
from .setting_row import SettingRow, setting_switch
from .widgets import Fold, Panel, column


class SettingsPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.rows = {
            n: SettingRow(session, n) for n, p in PARAMETERS.items() if p.kind in (int, float)
        }
        self.switches = {
            n: setting_switch(session, n) for n, p in PARAMETERS.items() if p.kind is bool
        }

        cards = {method: MethodCard(session, method, self._controls(method)) for method in METHODS}
        self.methods = {method: card.button for method, card in cards.items()}
        for_boxes: list[QWidget] = [r for n, r in self.rows.items() if PARAMETERS[n].shapes_box]
        boxes = Fold("Boxes", for_boxes, is_open=True)
        rest: list[QWidget] = [
            c for c in (*self.rows.values(), *self.switches.values()) if c.parent() is None
        ]
        self.more = Fold("More settings", rest, is_open=False)
        layout = column(*cards.values(), boxes, self.more, spacing=5)
        layout.setContentsMargins(8, 2, 8, 2)
        layout.addStretch()
        self.setLayout(layout)
        self.setMinimumWidth(
            self.fontMetrics().horizontalAdvance("0") * 24 + THUMBNAIL.width() + 20
        )

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        size = THUMBNAIL * self.devicePixelRatioF()
        self.session.change(thumbnail_size=(size.width(), size.height()) if active else None)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self.set_active(self.is_active)
        return super().event(event)

    def _controls(self, method: str) -> list[QWidget]:
        sliders: list[QWidget] = [
            row for name, row in self.rows.items() if PARAMETERS[name].thesis_method == method
        ]
        return sliders + [
            box for n, box in self.switches.items() if PARAMETERS[n].methods == (method,)
        ]
