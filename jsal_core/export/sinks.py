"""Sinks, which are where frames go, and the set of them that one pass writes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..imaging.arrays import Picture
from ..media.frame import Source
from .records import Analysed, FrameRecord
from .replacement import Replacement

if TYPE_CHECKING:
    from ..media.video_writer import VideoWriter

Prepare = Callable[[Analysed], Any]


def _nothing(analysed: Analysed) -> None:
    pass


class Sink:
    """One output. It opens its file at the first `write`, so a job that fails early leaves none.

    `prepare` is a frame's share of the work that needs no other frame, so any thread or process
    may do it. `write` then gets what it returned, in the frames' order.
    """

    prepare: Prepare = staticmethod(_nothing)
    is_slow = False  # `prepare` is worth spreading over the cores
    encodes = False  # `write` is slow, so the analysis is worth another thread

    def open(self) -> None:
        """Called before the source is read."""

    def write(self, record: FrameRecord, prepared: Any) -> None:
        pass

    def close(self) -> None:
        pass


class FileSink(Sink):
    """A file for each frame, all of which is written by `prepare`."""

    is_slow = True

    def __init__(self, make: Prepare, save: Callable[[int, Any], None]) -> None:
        self.prepare = _Saving(make, save)


@dataclass(frozen=True)
class _Saving:
    make: Prepare
    save: Callable[[int, Any], None]

    def __call__(self, analysed: Analysed) -> None:
        self.save(analysed.frame.index, self.make(analysed))


class VideoSink(Sink):
    encodes = True

    def __init__(
        self, path: Path, source: Source, paint: Callable[[Analysed], Picture], mark: str = ""
    ) -> None:
        self._path, self._source, self.prepare, self._mark = path, source, paint, mark
        self._writer: VideoWriter | None = None

    def write(self, record: FrameRecord, prepared: Picture) -> None:
        if self._writer is None:  # only now is a stream's rate known
            from ..media.video_writer import VideoWriter  # stills do without loading FFmpeg

            source = self._source
            self._writer = VideoWriter(
                self._path, source.rate, source.time_base, source.sound, self._mark
            )
        self._writer.write(prepared, record.time, record.duration)

    def close(self) -> None:
        writer, self._writer = self._writer, None  # its encoder holds tens of megabytes
        if writer:
            writer.close()


@dataclass
class Sinks:
    """The outputs of one source, or those that several sources share."""

    sinks: list[Sink] = field(default_factory=list)
    replacements: list[Replacement] = field(default_factory=list)
    has_others: bool = False  # the job has outputs besides these
    _unread: list[Sink] = field(default_factory=list)  # standard output, once its reader has gone

    def open(self) -> None:
        for sink in self.sinks:
            sink.open()
        for replacement in self.replacements:
            replacement.begin()

    def write(self, record: FrameRecord, prepared: Sequence[Any]) -> None:
        for sink, own in zip(self.sinks, prepared, strict=True):
            if sink not in self._unread:
                with self._piped(sink):
                    sink.write(record, own)

    def close(self) -> None:
        """Close each, even if another fails."""
        with ExitStack() as stack:
            for sink in self.sinks:
                if sink not in self._unread:
                    stack.callback(self._piped(sink)(sink.close))

    def settle(self, is_whole: bool) -> Iterator[str]:
        """New replaces old only if all that it was made from was read whole. Yields notices."""
        for replacement in self.replacements:
            yield from replacement.commit() if is_whole else replacement.abandon()

    @contextmanager
    def _piped(self, sink: Sink) -> Iterator[None]:
        """A reader that closes standard output ends the job only if there is no other output."""
        try:
            yield
        except BrokenPipeError:
            self._unread.append(sink)
            if len(self.sinks) == 1 and not self.has_others:
                raise
