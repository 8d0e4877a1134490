"""What to export. Light enough for `jsal --help` to import."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..box import Box
from ..rendering.style import DEFAULT_ASPECT, Style, parse_aspect
from ..selection import Selections
from ..settings import Settings

if TYPE_CHECKING:
    from ..media.frame import Source

_TABLES = (".csv", ".jsonl")


class Output(NamedTuple):
    """One kind of output, as the command line offers it."""

    metavar: str  # FILE, DIR, or PATH for whichever suits the source
    help: str
    suffixes: tuple[str, ...] = ()  # of a file that is the same kind for any source


OUTPUTS = {
    "boxes": Output("FILE", ".csv or .jsonl; - for standard output.", _TABLES),
    "events": Output("FILE", "When objects are present; like --boxes.", _TABLES),
    "overlay": Output("PATH", "An .mp4 or - for video; a picture or a folder for stills."),
    "crop": Output("PATH", "The reframed video or stills; a .csv gets its boxes."),
    "maps": Output("PATH", "The saliency map: a folder of PNGs, or a grey .mp4."),
    "masks": Output("PATH", "The main object's mask, likewise."),
    "cutouts": Output("PATH", "The objects on transparency: a folder of PNGs, a .mov or a .webm."),
    "clips": Output("DIR", "A video of each event, with its sound."),
    "mot": Output("PATH", "MOTChallenge text.", (".txt",)),
    "coco": Output("FILE", "COCO JSON with boxes and masks.", (".json",)),
    "yolo": Output("DIR", "A YOLO data set."),
}


@dataclass(frozen=True, kw_only=True)
class Job:
    """One pass over each source. The fields are the options of `jsal run`."""

    sources: Sequence[str | os.PathLike[str] | Source]
    settings: Settings = field(default_factory=Settings)
    boxes: Path | None = None
    events: Path | None = None
    overlay: Path | None = None
    crop: Path | None = None
    maps: Path | None = None
    masks: Path | None = None
    cutouts: Path | None = None
    clips: Path | None = None
    mot: Path | None = None
    coco: Path | None = None
    yolo: Path | None = None
    virtual_camera: bool = False
    style: Style = field(default_factory=Style)
    reframe: bool = False
    aspect: Fraction = field(default=parse_aspect(DEFAULT_ASPECT))
    size: tuple[int, int] | None = None
    roi: Box | None = None
    start: float = 0.0
    end: float | None = None
    fps: float | None = None
    resolution: tuple[int, int] | None = None
    live: bool = False
    follow: int | Selections | None = None  # an id, or what points at the thing
    overwrite: bool = False

    @property
    def needs_crop(self) -> bool:
        return bool(self.crop or self.reframe)

    @property
    def crops_to_table(self) -> bool:
        return bool(self.crop and self.crop.suffix.lower() in _TABLES)

    @property
    def writes_pictures(self) -> bool:
        """Whether there is an output that `size` acts on."""
        crops = self.crop and not self.crops_to_table
        return any((self.overlay, crops, self.maps, self.masks, self.cutouts, self.virtual_camera))

    def without_sources(self) -> Job:
        """A form that can be sent to another process."""
        return replace(self, sources=())
