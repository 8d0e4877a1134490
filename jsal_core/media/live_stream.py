"""A network camera as a source: always its newest frame, and it reconnects by itself."""

from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from itertools import chain, count
from math import inf
from time import perf_counter, sleep

from av.container import InputContainer

from ..errors import LoginError, SourceError
from ..runtime.threads import check_stop
from .byte_streams import patiently
from .decoding import Decoder
from .frame import Frame, Frames, Source
from .video_track import VideoTrack, decoding

Connection = AbstractContextManager[InputContainer]
OnStatus = Callable[[str], None]  # takes a line when the stream is lost, and "" when it is back

# Seconds.
FRAME_PATIENCE = 90.0  # the first frame has to wait for a key frame
_FIRST_RETRY, _LONGEST_RETRY = 0.25, 2.0
_MAX_DELAY = 2.0  # beyond which the backlog is dropped, by connecting again
_MAX_SKEW = 0.5  # between a frame's time and its arrival

_IDLE = 0.3  # a reader that waits for this fraction of its time has no backlog
_RATE_FRAMES = 40  # that the frame rate is measured over
_WITHOUT_CLOCK = ("mpjpeg", "mjpeg", "_pipe", "h264", "hevc")  # FFmpeg makes their times up


def read_connection(
    name: str,
    connection: Connection,
    on_track: Callable[[VideoTrack, Decoder], None] = lambda track, decoder: None,
    is_live: bool = False,
) -> Frames:
    """`on_track` is called before the first frame."""
    with decoding(name), connection as container:
        decoder = Decoder(container, name, is_live)
        decoded = decoder.frames()
        first = next(decoded, None)
        track = VideoTrack(decoder, first)
        on_track(track, decoder)
        yield from track.frames(name, decoder, chain([first] if first else [], decoded))


class LiveStream(Source):
    """Indices and times go on across an outage. It gives up at `until` seconds, if it is lost.

    The connection that is `opened` already is used first, as some cameras take only one.
    """

    is_live, can_seek = True, False

    def __init__(
        self,
        name: str,
        opened: Connection,
        connect: Callable[[], Connection],
        on_status: OnStatus,
        until: float | None,
    ) -> None:
        self.name, self._opened, self._connect, self._on_status = name, [opened], connect, on_status
        self._until = inf if until is None else until

    def frames(self, start: int = 0) -> Frames:
        first = last = None
        failures = 0
        for attempt in count():
            left = self._until - (perf_counter() - (first.captured or 0)) if first else inf
            if left < 0:
                raise SourceError(f"{self.name}: the stream was lost, and did not come back")
            patience = min(FRAME_PATIENCE, left + _MAX_DELAY)
            try:
                with closing(patiently(self._read(), self.name, patience, newest_only=True)) as new:
                    for place, frame in enumerate(new):
                        if place == 0:
                            first = first or frame
                            index, time = _shift(frame, first, last)
                            if failures:
                                self._on_status("")
                        last = replace(frame, index=frame.index + index, time=frame.time + time)
                        failures = 0
                        yield last
                raise SourceError(f"{self.name}: sends no video")
            except SourceError as error:
                # The first connection may have gone stale while it waited to be read.
                if isinstance(error, LoginError) or (last is None and attempt):
                    raise
            if last and not failures:
                self._on_status(f"{self.name}: the stream was lost; reconnecting")
            failures += bool(last)
            sleep(min(_FIRST_RETRY * (1 + failures // 8), _LONGEST_RETRY))
            check_stop()

    def _read(self) -> Frames:
        """One connection's frames, until it ends or falls behind."""
        connection, decoders = (
            self._opened.pop() if self._opened else self._connect(),
            list[Decoder](),
        )
        frames = read_connection(self.name, connection, lambda _, new: decoders.append(new), True)
        clock = _Clock()
        with closing(frames):
            for frame in frames:
                has_clock = not decoders[0].container.format.name.endswith(_WITHOUT_CLOCK)
                now = perf_counter()
                time = clock.tick(now, frame.time if has_clock else now, decoders[0].waited)
                if clock.backlog > _MAX_DELAY:
                    return
                self.rate = clock.rate or self.rate
                yield replace(frame, time=time, duration=1 / self.rate, captured=now)


class _Clock:
    """Frames' times. They step as the camera's stamps do, but stay close to our own clock."""

    def __init__(self) -> None:
        self.backlog = 0.0  # seconds of video that are waiting to be read
        self._times: deque[float] = deque(maxlen=_RATE_FRAMES)
        self._last = 0.0, 0.0, 0.0

    @property
    def rate(self) -> float | None:
        span = self._times[-1] - self._times[0]
        return (len(self._times) - 1) / span if span > 0.4 else None

    def tick(self, now: float, stamp: float, waited: float) -> float:
        """`waited` is the reader's total time spent waiting for packets."""
        time, readings = now, (now, stamp, waited)
        if self._times:
            passed, step, idle = (new - old for new, old in zip(readings, self._last, strict=True))
            self.backlog = 0 if idle > _IDLE * passed else max(self.backlog + passed - step, 0)
            time = min(max(self._times[-1] + step, now - _MAX_SKEW), now + _MAX_SKEW)
            time = max(time, self._times[-1] + 0.001)
        self._last = readings
        self._times.append(time)
        return time


def _shift(frame: Frame, first: Frame, last: Frame | None) -> tuple[int, float]:
    """What to add to the indices and times of the connection that starts with `frame`.

    Indices go on from the `last` frame's, and times are by our clock since the very `first`.
    """
    index, time = (last.index + 1, last.time + last.duration) if last else (0, 0.0)
    time = max(time, (frame.captured or 0) - (first.captured or 0))
    return index - frame.index, time - frame.time
