"""A frame, and what every source of frames offers."""

import os
import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import NDArray

from ..errors import HIDDEN, SourceError

if TYPE_CHECKING:
    from av.container import InputContainer

MOST_PIXELS = 256_000_000
TIME_SLACK = 0.0005  # box files round times to the millisecond
WARM_UP = 1.0  # seconds analysed, but not shown, before a frame that was jumped to


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture of a source."""

    image: NDArray[Any] = field(repr=False)  # uint8 BGR, upright
    source: str
    index: int
    time: float  # seconds from the first frame; 0 for every still
    duration: float = 0.0  # how long it is meant to be shown
    captured: float | None = None  # from a camera: when, on `time.perf_counter`'s clock


Frames = Generator[Frame]


class Sound(NamedTuple):
    """Where a video's sound is."""

    open: Callable[[], InputContainer]
    start: float  # the first frame's time on that file's clock


class Source(ABC):
    """Where frames come from. Any thread may read it. Only a stream holds anything open."""

    name: str
    is_live = False  # its frames come when they come, and those that are not taken are lost
    can_seek = True  # it can be read from any frame, and more than once
    is_timed = True  # its frames follow each other in time; unrelated stills do not
    is_folder = False
    files: Sequence[Path] = ()
    rate: float = 30.0  # nominal frames a second
    duration: float | None = None  # seconds, as far as is known without reading it all
    time_base = Fraction(1, 90000)  # every frame's time is near enough a multiple of it
    sound: Sound | None = None
    keeps: object = None  # what must last as long as it does, such as its temporary file

    @property
    def is_arriving(self) -> bool:
        """Whether `times` and seeking would have to wait for a download."""
        return False

    @property
    def title(self) -> str:
        """A short name, for a window's title."""
        return self.name if "://" in self.name else Path(self.name).name or self.name

    @property
    def file_name(self) -> str:
        return file_name_of(self.name)

    @abstractmethod
    def frames(self, start: int = 0) -> Frames:
        """The frames from index `start` on. Closing the generator releases the file or device."""

    def ask_permission(self) -> None:  # noqa: B027
        """Call on the main thread before reading, in case the system must ask the user."""

    def times(self) -> Sequence[float]:
        """Every frame's time. The first call may have to scan the file. Empty if it cannot seek."""
        return ()

    def index_at(self, time: float) -> int:
        """The first frame at or after `time`."""
        return bisect_left(self.times(), time - TIME_SLACK) if time > 0 else 0

    def warm_up_start(self, index: int) -> int:
        """Where to start analysing, so that frame `index` has a history."""
        if not self.is_timed or index == 0:
            return index
        return self.index_at(self.times()[index] - WARM_UP)


def path_of(name: str) -> list[str]:
    """A source's folders, or its host, and last its own name, in letters that any system takes."""
    if "://" in name:
        parts = name.partition("://")[2].partition("?")[0].removeprefix(f"{HIDDEN}@").split("/")
        return [re.sub(r"[^\w.-]+", "_", part) for part in parts if part]
    parts = ["stdin"] if name == "-" else list(Path(os.path.abspath(name)).parts[1:])  # noqa: PTH100
    return [part.replace(":", "_") for part in parts] or ["source"]


def file_name_of(name: str) -> str:
    """A name to base a source's outputs' names on."""
    return path_of(name)[-1]


def check_size(name: object, width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise too_large(name)


def too_large(name: object) -> SourceError:
    return SourceError(f"{name}: larger than the limit of {MOST_PIXELS // 10**6} megapixels")


def is_out_of_memory(error: BaseException) -> bool:
    """OpenCV and Pillow's codecs say so only in their messages."""
    words = "insufficient memory", "out of memory", "bad_alloc", "cannot allocate memory"
    return isinstance(error, MemoryError) or any(text in str(error).lower() for text in words)


def out_of_memory(name: object) -> SourceError:
    return SourceError(f"{name}: not enough memory to read it")
