"""Video files as a source: every frame with its true time, and exact seeking."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property, partial
from itertools import chain, dropwhile
from pathlib import Path

import av
import numpy as np

from .decoding import Decoder, open_container
from .frame import Frames, Sound, Source
from .video_track import VideoTrack, decoding

_CONTEXT = 2  # frames decoded before a sought one, for the deinterlacer


class VideoFile(Source):
    """Anything that FFmpeg decodes."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.name, self.files = name or str(path), [path]
        with closing(self._decoder()) as decoder:
            decoder.codec.thread_type = "SLICE"  # frame threads would only delay the first
            frames = decoder.frames()
            self.track = track = VideoTrack(decoder, first := next(frames, None))
            track.choose_backdrop(chain([first] if first else [], frames))
            self.duration = (decoder.container.duration or 0) / av.time_base or None
        self.time_base, self.rate = track.time_base, track.rate
        self.sound = Sound(partial(open_container, path), track.start)
        self._times: Sequence[float] | None = None

    def times(self) -> Sequence[float]:
        if self._times is None:
            if self._stamps is not None:
                self._times = array("d", map(self.track.seconds, self._stamps))
            else:
                with closing(self._decoder()) as decoder:
                    timed = self.track.timed(decoder.frames())
                    self._times = array("d", (time for _, time in timed))
        return self._times

    def frames(self, start: int = 0) -> Frames:
        with decoding(self.name), closing(self._decoder()) as decoder:
            first, decoded = self._seek(decoder, start - _CONTEXT) or (0, decoder.frames())
            yield from self.track.frames(self.name, decoder, decoded, first, start)

    def _decoder(self) -> Decoder:
        return Decoder(self.files[0], self.name)

    @cached_property
    def _stamps(self) -> Sequence[int] | None:
        """Every frame's stamp, read without decoding; None if the packets' cannot be trusted."""
        stamps = array("q")
        with closing(self._decoder()) as decoder:
            for packet in decoder.packets():
                stamp = packet.pts
                if stamp is None or decoder.lacks_stamps:
                    return None
                if not packet.is_discard and stamp >= self.track.first_stamp:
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
                target = max(wanted - int(earlier / self.time_base), self.track.first_stamp)
                decoder.seek(target)
                frames = dropwhile(lambda f: (f.pts or 0) < wanted, decoder.frames())
                frame = next(frames, None)
                if frame is not None and frame.pts == wanted:
                    return index, chain([frame], frames)
                if target == self.track.first_stamp:
                    break
                earlier = 2 * earlier or 1
        decoder.reopen()
        return None
