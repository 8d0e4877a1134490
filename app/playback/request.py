"""What the window asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from jsal_core.box import Box
from jsal_core.imaging.arrays import Size
from jsal_core.rendering.style import Style
from jsal_core.settings import Settings


@dataclass(frozen=True)
class Request:
    """Swapped whole between frames. What is left at its default costs nothing."""

    settings: Settings = field(default_factory=Settings)
    style: Style = field(default_factory=Style)
    viewport_size: Size = (960, 540)  # device pixels to fill
    zoom: float = 1.0
    centre: tuple[float, float] = (0.5, 0.5)  # of the zoomed view, as fractions of the picture
    aspect: Fraction | None = None  # show the reframed view
    b_side: Settings | str | None = None  # the B side: settings, or one of `BASELINES`
    stages: bool = False
    truth: Mapping[int, Path | Box] | None = None  # by frame index
    errors: bool = False  # colour the picture by its errors against the truth
