"""Decoded pictures as frames: numbered, with rising times, and as a player would show them."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from math import inf

import av

from ..errors import SourceError, reason
from ..imaging.arrays import BACKDROP_FRAMES, Backdrop
from ..runtime.threads import check_stop
from .decoding import Decoder
from .frame import Frame, Frames, out_of_memory
from .presentation import FrameConverter, deinterlaced, has_alpha, orientation_of


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Turn FFmpeg's errors into one line that names the source."""
    try:
        yield
    except MemoryError as error:
        raise out_of_memory(name) from error
    except av.FFmpegError as error:
        raise SourceError(f"{name}: cannot be decoded: {reason(error)}") from None


class VideoTrack:
    """What a video's header and its `first` frame say about all its frames."""

    def __init__(self, decoder: Decoder, first: av.VideoFrame | None) -> None:
        if first is None:
            raise SourceError(f"{decoder.name}: truncated or damaged: no frame can be decoded")
        self.time_base = decoder.time_base
        self.rate = float(decoder.stream.guessed_rate or decoder.stream.average_rate or 30)
        self.first_stamp = first.pts or 0
        self.start = float(self.first_stamp * self.time_base)  # seconds on the file's clock
        self._orientation, self._backdrop = orientation_of(first), Backdrop()

    def choose_backdrop(self, decoded: Iterator[av.VideoFrame]) -> None:
        """From the first frames, so that it does not depend on where reading starts."""
        converter = FrameConverter("", self._backdrop)
        for frame in islice(decoded, BACKDROP_FRAMES):
            if self._backdrop.is_chosen or not has_alpha(frame.format.name):
                return
            converter.colours(frame)

    def frames(
        self,
        name: str,
        decoder: Decoder,
        decoded: Iterator[av.VideoFrame],
        first: int = 0,
        start: int = 0,
    ) -> Frames:
        """The `decoded` frames from index `start` on. The first of them has the index `first`."""
        converter, index = FrameConverter(name, self._backdrop), first - 1
        for frame, time in self.timed(deinterlaced(decoded, self.time_base)):
            index += 1
            if index >= start:
                picture = converter.picture(frame, decoder.pixel_aspect, self._orientation)
                yield Frame(picture, name, index, time, self._duration(frame))
        if decoder.is_incomplete():
            raise SourceError(f"{name}: truncated or damaged: {index + 1} frames were read")

    def timed(self, frames: Iterator[av.VideoFrame]) -> Iterator[tuple[av.VideoFrame, float]]:
        """Frames with strictly rising times, even where stamps are missing or start over."""
        last, expected, shift = -inf, 0.0, 0.0
        for frame in frames:
            check_stop()
            time = expected if frame.pts is None else self.seconds(frame.pts) + shift
            if time <= last:
                if time < last:  # two recordings joined end to end
                    shift += expected - time
                time = expected if time < last else last + min(float(self.time_base), 0.001)
            yield frame, time
            last, expected = time, time + self._duration(frame)

    def seconds(self, stamp: int) -> float:
        base = self.time_base
        return (stamp - self.first_stamp) * base.numerator / base.denominator

    def _duration(self, frame: av.VideoFrame) -> float:
        return (frame.duration or 0) * float(self.time_base) or 1 / self.rate
