"""A/B: the live settings beside pinned ones, or beside one of OpenCV's methods."""

from PySide6.QtWidgets import QComboBox, QVBoxLayout

from jsal_core.methods.opencv import BASELINES
from jsal_core.settings import PARAMETERS, Settings, as_written

from .session import Session
from .widgets import Panel, button, named, plain_label, row


class ComparePanel(Panel):
    is_compact = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._pinned: Settings | None = None
        self.b_side = named(QComboBox(), "B side")
        self.b_side.addItems(["Pinned settings", *BASELINES.values()])
        self.b_side.currentIndexChanged.connect(self._ask)
        self.pin_button = button("Pin", self.pin, "Make the present settings the B side.")
        self._swap_button = button("Swap", self.swap, "Exchange the live and the pinned settings.")
        self.summary = plain_label(wrap=True)
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label("A follows the sliders. B is:"))
        layout.addWidget(self.b_side)
        layout.addLayout(row(self.pin_button, self._swap_button))
        layout.addWidget(self.summary)
        layout.addStretch()
        self.setMinimumHeight(170)
        session.frame_ready.connect(self._refresh)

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
        b_side = [self._pinned, *BASELINES][self.b_side.currentIndex()]
        self._swap_button.setEnabled(isinstance(b_side, Settings))
        self.session.change(b_side=b_side if self.is_active else None)

    def _refresh(self) -> None:
        rendered = self.session.rendered
        if not (self.is_active and rendered and "b_side" in rendered.seconds):
            return
        statistics = self.session.statistics
        times = {stage: 1000 * seconds for stage, seconds in rendered.seconds.items()}
        if rendered.due is not None:  # a median can be read while it plays
            times |= statistics.recent_medians()
        lines = [f"A takes {times['analyse']:.1f} ms, B {times['b_side']:.1f} ms"]
        if isinstance(rendered.request.b_side, Settings):
            lines += _differences(rendered.request.settings, rendered.request.b_side)
        self.summary.setText("\n".join(lines))


def _differences(live: Settings, pinned: Settings) -> list[str]:
    def text(settings: Settings, name: str) -> object:
        return as_written(getattr(settings, name))

    return [
        f"{parameter.label}: A {text(live, name)}, B {text(pinned, name)}"
        for name, parameter in PARAMETERS.items()
        if getattr(live, name) != getattr(pinned, name)
    ] or ["A and B are the same. Move a slider."]
