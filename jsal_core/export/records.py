"""A frame's results, on their way to the outputs."""

from typing import NamedTuple

from ..box import Box
from ..imaging.arrays import Size
from ..media.frame import Frame
from ..result import Result, SalientObject


class Analysed(NamedTuple):
    frame: Frame
    result: Result
    crop: Box  # the whole frame, unless a crop was asked for


class FrameRecord(NamedTuple):
    """All that the rows of one frame need. Small, so that it can pass between processes."""

    source: str
    clip: str  # the name of the video that it is a frame of; for a still, its own
    frame: int
    time: float
    duration: float
    size: Size
    objects: tuple[SalientObject, ...]
    crop: Box

    @classmethod
    def of(cls, analysed: Analysed, clip: str) -> FrameRecord:
        frame, result, crop = analysed
        when = frame.index, frame.time, frame.duration
        return cls(frame.source, clip, *when, result.size, result.reported, crop)
