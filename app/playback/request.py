"""What the window asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from jsal_core.box import Box
from jsal_core.imaging.arrays import Size
from jsal_core.rendering.style import Style
from jsal_core.selection import Selections, merged
from jsal_core.settings import Settings

if TYPE_CHECKING:
    from jsal_core.export.virtual_camera import CameraSink


@dataclass(frozen=True)
class Request:
    """Swapped whole between frames. What is left at its default costs nothing."""

    settings: Settings = field(default_factory=Settings)
    roi: Box | None = None
    prompts: Selections = ()  # each click or box on the thing to follow, in order
    style: Style = field(default_factory=Style)
    viewport_size: Size = (960, 540)  # device pixels to fill
    captions: tuple[int, int] = (0, 0)  # the pixels that they take at each pane's top and bottom
    zoom: float = 1.0
    centre: tuple[float, float] = (0.5, 0.5)  # of the zoomed view, as fractions of the picture
    aspect: Fraction | None = None  # show the reframed view
    b_side: Settings | str | None = None  # the B side: settings, or one of `BASELINE_TITLES`
    close_up: bool = False  # with a B side, fill each half with the part around the main object
    preview: str | None = None  # show this method's map in place of the view
    thumbnail_size: Size | None = None  # make a thumbnail of each method's map
    virtual_camera: CameraSink | None = None  # draw the view for it too
    stages: bool = False
    truth: Mapping[int, Path | Box] | None = None  # by frame index
    errors: bool = False  # colour the picture by its errors against the truth

    @property
    def selections(self) -> Selections:
        return merged(self.prompts)

    @property
    def shown_aspect(self) -> Fraction | None:
        """The shape of the crop that is shown, if any."""
        is_close_up = self.b_side and self.close_up and self.zoom == 1 and self.style.panes == 1
        if self.aspect or not is_close_up:
            return self.aspect
        # Narrower than a square, it would show little but the object.
        return max(Fraction(self.viewport_size[0] // 2, self.viewport_size[1]), Fraction(1))
