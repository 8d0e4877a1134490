"""Animated GIF, PNG, WebP and AVIF, which Pillow reads with their transparency."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from PIL import Image, ImageSequence

from ..errors import SourceError
from ..imaging.arrays import BACKDROP_FRAMES, Backdrop
from .frame import Frame, Frames, Source
from .stills import open_picture, to_bgr

_FORMATS = {"GIF", "PNG", "WEBP", "AVIF"}  # in others, further frames are pages or previews
_DEFAULT_DELAY = 0.1  # what browsers show for a frame that states none


def is_animation(image: Image.Image) -> bool:
    return image.format in _FORMATS and getattr(image, "is_animated", False)


class Animation(Source):
    """An animated picture, played once."""

    def __init__(self, path: Path, name: str) -> None:
        self.name, self.files, self._backdrop = name, [path], Backdrop()
        self._times: list[float] | None = None
        self.rate = 1 / next(self.frames()).duration
        with suppress(SourceError), open_picture(path) as image:
            for page in islice(ImageSequence.Iterator(image), BACKDROP_FRAMES):
                if self._backdrop.is_chosen or not page.has_transparency_data:
                    break
                to_bgr(page, self._backdrop)

    def times(self) -> Sequence[float]:
        if self._times is None:
            times: list[float] = []
            with suppress(SourceError):  # `frames` reports it, after the frames that are there
                times.extend(frame.time for frame in self.frames())
            self._times = times
        return self._times

    def frames(self, start: int = 0) -> Frames:
        time = 0.0
        with open_picture(self.files[0], self.name) as image:
            for index, page in enumerate(ImageSequence.Iterator(image)):
                page.load()
                delay = page.info.get("duration", 0) / 1000 or _DEFAULT_DELAY
                if index >= start:
                    yield Frame(
                        to_bgr(page, self._backdrop), self.name, index, round(time, 6), delay
                    )
                time += delay
