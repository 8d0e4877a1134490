"""Video files as a source: every frame with its true time, and exact seeking."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import chain, dropwhile
from pathlib import Path

import av
import numpy as np

from ..errors import SourceError, reason
from ..runtime.threads import check_stop
from .decoding import Decoder
from .frame import Frame, Frames, Source, out_of_memory
from .presentation import FrameConverter, deinterlaced, orientation_of

_CONTEXT = 2  # frames decoded before a sought one, for the deinterlacer


class VideoFile(Source):
    """Anything that FFmpeg decodes."""

    def __init__(self, path: Path) -> None:
        self.name, self.files = str(path), [path]
        with closing(Decoder(path)) as decoder:
            stream = decoder.stream
            decoder.codec.thread_type = "SLICE"  # frame threads would only delay the first
            first = next(decoder.frames(), None)
            if first is None:
                raise SourceError(f"{path}: truncated or damaged: no frame can be decoded")
            self.time_base = decoder.time_base
            self.rate = float(stream.guessed_rate or stream.average_rate or 30)
            self.duration = (decoder.container.duration or 0) / av.time_base or None
            self._orientation = orientation_of(first)
            self._first_stamp = first.pts or 0
        self.sound = path, float(self._first_stamp * self.time_base)
        self._times: Sequence[float] | None = None

    def times(self) -> Sequence[float]:
        if self._times is None:
            if self._stamps is not None:
                self._times = array("d", map(self._seconds, self._stamps))
            else:
                with closing(Decoder(self.files[0])) as decoder:
                    self._times = array("d", (time for _, time in self._timed(decoder.frames())))
        return self._times

    def frames(self, start: int = 0) -> Frames:
        try:
            with closing(Decoder(self.files[0])) as decoder:
                yield from self._frames(decoder, start)
        except MemoryError as error:
            raise out_of_memory(self.name) from error
        except av.FFmpegError as error:
            raise SourceError(f"{self.name}: cannot be decoded: {reason(error)}") from error

    def _frames(self, decoder: Decoder, start: int) -> Frames:
        first, decoded = self._seek(decoder, start - _CONTEXT) or (0, decoder.frames())
        converter = FrameConverter(self.name)
        index = first - 1
        for frame, time in self._timed(deinterlaced(decoded, self.time_base)):
            index += 1
            if index >= start:
                picture = converter.picture(frame, decoder.pixel_aspect, self._orientation)
                yield Frame(picture, self.name, index, time, self._duration(frame))
        if decoder.is_incomplete():
            raise SourceError(f"{self.name}: truncated or damaged: {index + 1} frames were read")

    def _timed(self, frames: Iterator[av.VideoFrame]) -> Iterator[tuple[av.VideoFrame, float]]:
        """Frames with strictly rising times, even where stamps are missing or start over."""
        last, expected, shift = -np.inf, 0.0, 0.0
        for frame in frames:
            check_stop()
            time = expected if frame.pts is None else self._seconds(frame.pts) + shift
            if time <= last:
                if time < last:  # two recordings joined end to end
                    shift += expected - time
                time = expected if time < last else last + min(float(self.time_base), 0.001)
            yield frame, time
            last, expected = time, time + self._duration(frame)

    def _seconds(self, stamp: int) -> float:
        base = self.time_base
        return (stamp - self._first_stamp) * base.numerator / base.denominator

    def _duration(self, frame: av.VideoFrame) -> float:
        return (frame.duration or 0) * float(self.time_base) or 1 / self.rate

    @cached_property
    def _stamps(self) -> Sequence[int] | None:
        """Every frame's stamp, read without decoding; None if the packets' cannot be trusted."""
        stamps = array("q")
        with closing(Decoder(self.files[0])) as decoder:
            for packet in decoder.packets():
                stamp = packet.pts
                if stamp is None or decoder.lacks_stamps:
                    return None
                if not packet.is_discard and stamp >= self._first_stamp:
                    stamps.append(stamp)
                elif len(stamps) > 16:
                    return None  # too late to be a reordered leading frame: the clock started over
        order = np.argsort(stamps)
        ordered = np.asarray(stamps)[order]
        # Codecs reorder at most 16 frames; anything further is a clock that started over.
        if np.any(np.diff(ordered) == 0) or np.any(abs(order - np.arange(order.size)) > 32):
            return None
        return array("q", ordered.tobytes())

    def _seek(self, decoder: Decoder, index: int) -> tuple[int, Iterator[av.VideoFrame]] | None:
        """`index` and the frames from it on, or None if counting from the start is the only way."""
        if index <= 0 or not decoder.can_seek or self._stamps is None:
            return None
        index = min(index, len(self._stamps) - 1)
        wanted = self._stamps[index]
        next(decoder.frames(), None)  # some H.264 files decode wrongly unless started in order
        earlier = 0
        with suppress(av.FFmpegError):
            while True:
                # Some formats land past the target, so aim earlier until one does not.
                target = max(wanted - int(earlier / self.time_base), self._first_stamp)
                decoder.seek(target)
                frames = dropwhile(lambda f: (f.pts or 0) < wanted, decoder.frames())
                frame = next(frames, None)
                if frame is not None and frame.pts == wanted:
                    return index, chain([frame], frames)
                if target == self._first_stamp:
                    break
                earlier = 2 * earlier or 1
        decoder.reopen()
        return None
