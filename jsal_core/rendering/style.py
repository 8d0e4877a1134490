"""How a result is shown and cropped. Light enough for `jsal --help` to import."""

import re
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from ..errors import SettingError
from ..settings import suggestion

VIEWS = {
    "heat": "Heat overlay",
    "spotlight": "Spotlight",
    "blur": "Background blur",
    "map": "Map",
    "mask": "Mask",
    "side": "Side by side",
    "original": "Original",
    "replace": "Replace background",
}
ASPECTS = ("9:16", "4:5", "1:1", "4:3", "16:9", "21:9")  # on offer in the window
DEFAULT_ASPECT = ASPECTS[0]


@dataclass(frozen=True, eq=False)
class Background:
    """What the replace view puts behind the objects."""

    name: str  # a colour or a picture's file, as it was typed
    picture: Any  # BGR; one pixel for a colour


@dataclass(frozen=True)
class Style:
    """A view and its options. `opacity` is how strongly the view's effect shows, 0..1."""

    view: str = "heat"
    opacity: float = 0.6
    boxes: bool = True
    mirror: bool = False
    background: Background | None = None  # by default a green screen
    shows_others: bool = False  # faint outlines of the objects that are not followed
    captions: tuple[int, int] = (0, 0)  # rows at the top and the bottom that labels keep out of

    def __post_init__(self) -> None:
        if self.view not in VIEWS:
            hint = suggestion(str(self.view), VIEWS)
            raise SettingError(f"view must be one of {', '.join(VIEWS)}, not {self.view!r}{hint}")
        if not 0 <= self.opacity <= 1:
            raise SettingError(f"opacity must be a number from 0 to 1, not {self.opacity!r}")

    @property
    def files(self) -> list[Path]:
        """The files that it may have been read from."""
        return [Path(self.background.name)] if self.background else []

    @property
    def has_legend(self) -> bool:
        return self.view in ("heat", "side")

    @property
    def hides_background(self) -> bool:
        return self.view in ("blur", "replace")

    @property
    def has_opacity(self) -> bool:
        """Whether `opacity` changes the view."""
        return self.view in ("heat", "spotlight", "blur", "side")

    @property
    def panes(self) -> int:
        """How many pictures wide the view is."""
        return 2 if self.view == "side" else 1


def parse_aspect(text: str) -> Fraction:
    """Width over height, from "9:16", "9x16", "9/16" or "2.39:1"."""
    parts = re.fullmatch(r"\s*(\d{1,6}(?:\.\d{1,6})?)\s*[:x×/]\s*(\d{1,6}(?:\.\d{1,6})?)\s*", text)
    if not parts or not all(map(Fraction, parts.groups())):
        raise SettingError(f"an aspect is WIDTH:HEIGHT, such as {DEFAULT_ASPECT}, not {text!r}")
    return Fraction(parts[1]) / Fraction(parts[2])
