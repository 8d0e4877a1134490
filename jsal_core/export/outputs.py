"""The open outputs of one source, or those that several sources share."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..imaging.arrays import Picture
from ..media.frame import Source
from .records import Analysed, FrameRecord, Table
from .replacement import Replacement

if TYPE_CHECKING:
    from ..media.video_writer import VideoWriter


class VideoOutput:
    def __init__(self, path: Path, source: Source, make: Callable[[Analysed], Picture]) -> None:
        self._path, self._source, self.make = path, source, make
        self._writer: VideoWriter | None = None

    def write(self, analysed: Analysed) -> None:
        if self._writer is None:  # only now is a stream's rate known
            from ..media.video_writer import VideoWriter  # stills do without loading FFmpeg

            source = self._source
            self._writer = VideoWriter(self._path, source.rate, source.time_base, source.sound)
        self._writer.write(self.make(analysed), analysed.frame.time, analysed.frame.duration)

    def close(self) -> None:
        if self._writer:
            self._writer.close()


class FileOutput(NamedTuple):
    """A file a frame, written in any order, by any thread or process."""

    name: Callable[[int], Path]
    make: Callable[[Analysed], Any]
    save: Callable[[Path, Any], None]

    def write(self, analysed: Analysed) -> None:
        self.save(self.name(analysed.frame.index), self.make(analysed))


@dataclass
class Outputs:
    tables: list[Table] = field(default_factory=list)
    videos: list[VideoOutput] = field(default_factory=list)
    files: list[FileOutput] = field(default_factory=list)
    replacements: list[Replacement] = field(default_factory=list)
    has_others: bool = False  # the job has outputs besides these

    def __bool__(self) -> bool:
        return bool(self.tables or self.videos or self.files)

    def write_rows(self, record: FrameRecord) -> None:
        for table in list(self.tables):
            with self._piped(self.tables, table):
                table.write(record)

    def write_videos(self, analysed: Analysed) -> None:
        for video in list(self.videos):
            with self._piped(self.videos, video):
                video.write(analysed)

    def close(self) -> None:
        """Close each, even if another fails."""

        def close(group: list[Any], output: Table | VideoOutput) -> None:
            with self._piped(group, output):
                output.close()

        with ExitStack() as stack:
            for group in (self.tables, self.videos):
                for output in group:
                    stack.callback(close, group, output)

    def settle(self, is_whole: bool) -> Iterator[str]:
        """Put the new files in place of the old, or leave both. Yields lines for the user."""
        for replacement in self.replacements:
            if line := replacement.commit() if is_whole else replacement.abandon():
                yield line

    @contextmanager
    def _piped(self, group: list[Any], output: object) -> Iterator[None]:
        """A reader that closes standard output ends the job only if there is no other output."""
        try:
            yield
        except BrokenPipeError:
            group.remove(output)
            if not (self or self.has_others):
                raise
