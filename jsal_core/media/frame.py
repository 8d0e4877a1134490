"""A frame, and what every source of frames offers."""

import os
import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from ..errors import SourceError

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


Frames = Generator[Frame, None, None]


class Source(ABC):
    """Where frames come from. Any thread may read it. Only a stream holds anything open."""

    name: str
    is_live = False  # its frames come when they come, and those that are not taken are lost
    can_seek = True  # it can be read from any frame, and more than once
    is_timed = True  # its frames follow each other in time; unrelated stills do not
    files: Sequence[Path] = ()
    rate: float = 30.0  # nominal frames a second
    duration: float | None = None  # seconds, as far as is known without reading it all
    time_base = Fraction(1, 90000)  # every frame's time is near enough a multiple of it
    sound: tuple[Path, float] | None = None  # the file with its audio, and time 0 on that clock

    @property
    def title(self) -> str:
        """A short name, for a window's title."""
        return self.name if "://" in self.name else Path(self.name).name or self.name

    @property
    def file_name(self) -> str:
        """A name to base its outputs' names on, which any system takes."""
        if "://" in self.name:
            return re.sub(
                r"[^\w.-]+", "_", self.name.partition("?")[0].rstrip("/").rpartition("/")[2]
            )
        name = Path(os.path.abspath(self.name)).name  # noqa: PTH100
        return "stdin" if self.name == "-" else name.replace(":", "_") or "source"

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
