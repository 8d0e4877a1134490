"""What the window asks for, and what it gets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from jsal_core.box import Box
from jsal_core.evaluation.metrics import MapScore
from jsal_core.imaging.arrays import Bytes, Size
from jsal_core.media.frame import Frame
from jsal_core.rendering.style import Style
from jsal_core.rendering.viewport import Viewport
from jsal_core.result import Result
from jsal_core.settings import Settings


@dataclass(frozen=True)
class Request:
    """Swapped whole between frames. What is left at its default costs nothing."""

    settings: Settings = field(default_factory=Settings)
    style: Style = field(default_factory=Style)
    room: Size = (960, 540)  # device pixels to fill
    zoom: float = 1.0
    centre: tuple[float, float] = (0.5, 0.5)  # of the zoomed view, as shares of the picture
    aspect: Fraction | None = None  # show the reframed view
    rival: Settings | str | None = None  # the B side: settings, or one of `PEERS`
    stages: bool = False
    truth: Mapping[int, Path | Box] | None = None  # by frame index
    errors: bool = False  # colour the picture by its errors against the truth


@dataclass(frozen=True)
class Verdict:
    """One frame against its truth."""

    map: MapScore
    mask_iou: float
    box_iou: float


@dataclass(frozen=True, eq=False)
class Shown:
    """A frame ready to paint, and the result that was drawn on it."""

    frame: Frame
    result: Result
    request: Request
    pixels: Bytes  # BGRA at display size: one pane, or two side by side
    viewport: Viewport  # of each pane
    seconds: Mapping[str, float]  # by stage; "rival" is the B side's analysis
    verdict: Verdict | str | None  # or why there is none
    followed: int | None
    due: float | None = None  # when it was captured or meant to appear; None unless playing
