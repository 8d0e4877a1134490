"""What to export."""

import os
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from ..box import Box
from ..rendering.style import DEFAULT_ASPECT, Style, parse_aspect
from ..settings import Settings


class Output(NamedTuple):
    """One kind of output, as the command line and the window's menu offer it."""

    title: str
    metavar: str  # FILE, DIR, or PATH for whichever suits the source
    help: str


class BoxOnFrame(NamedTuple):
    """Names an object whose id is not known: the one that has this box on this frame."""

    frame: int
    box: Box


OUTPUTS = {
    "boxes": Output("Boxes", "FILE", ".csv or .jsonl; - for standard output."),
    "overlay": Output("Overlay", "PATH", "An .mp4 for video; a picture or a folder for stills."),
    "crop": Output("Reframed", "PATH", "The reframed video or stills; a .csv gets its boxes."),
    "maps": Output("Maps", "DIR", "A saliency PNG for each frame."),
    "masks": Output("Masks", "DIR", "A PNG of the main object for each frame."),
}


@dataclass(frozen=True, kw_only=True)
class Job:
    """One pass over a source. The fields are the options of `jsal run`."""

    source: str | os.PathLike[str]
    settings: Settings = field(default_factory=Settings)
    boxes: Path | None = None
    overlay: Path | None = None
    maps: Path | None = None
    masks: Path | None = None
    crop: Path | None = None
    reframe: bool = False
    style: Style = field(default_factory=Style)
    aspect: Fraction = field(default=parse_aspect(DEFAULT_ASPECT))
    start: float = 0.0
    end: float | None = None
    fps: float | None = None
    resolution: tuple[int, int] | None = None
    follow: int | BoxOnFrame | None = None  # an id, or where the object is
    overwrite: bool = False

    @property
    def needs_crop(self) -> bool:
        return bool(self.crop or self.reframe)
