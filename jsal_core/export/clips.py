"""A video of each event, with a second on either side."""

import re
from collections import deque
from datetime import datetime
from pathlib import Path

from ..imaging.arrays import Picture
from ..media.frame import TIME_SLACK, Source
from ..runtime.files import writing
from ..tracking.events import EventFinder
from .naming import Marks
from .pictures import original
from .records import FrameRecord
from .sinks import Sink, VideoSink

CLIP_NAME = re.compile(r"\d{2,}-\d\d-\d\d\.\d{3}\.mp4")  # of a file's
_MARGIN = 1.0  # seconds; an event is known to be over just when this has passed
_MOST_BYTES = 800_000_000  # of the frames before an event, which is a second of 4K at 30 a second


class Clips(Sink):
    """Each is named by its event's start: the time in a file, or the clock's for a live source."""

    prepare, encodes = staticmethod(original), True

    def __init__(self, folder: Path, source: Source, marks: Marks) -> None:
        self._folder, self._source, self._marks = folder, source, marks
        self._finder = EventFinder()
        self._recent: deque[tuple[FrameRecord, Picture]] = deque()
        self._clip: VideoSink | None = None

    def write(self, record: FrameRecord, prepared: Picture) -> None:
        recent, ids = self._recent, (found.id for found in record.objects)
        recent.append((record, prepared))
        while recent[0][0].time < record.time - _MARGIN - TIME_SLACK or (
            (len(recent) - 1) * prepared.nbytes > _MOST_BYTES
        ):
            recent.popleft()
        if self._finder.see(record.frame, record.time, record.duration, ids):
            self._end_clip()
        if (event := self._finder.current) and self._clip is None:
            with writing(self._folder):
                self._folder.mkdir(exist_ok=True)
            name = self._name(event.start)
            self._clip = VideoSink(
                self._folder / name, self._source, original, self._marks.mark(name)
            )
            for earlier in recent:
                self._clip.write(*earlier)
        elif event and self._clip:
            self._clip.write(record, prepared)

    def close(self) -> None:
        self._recent.clear()
        self._end_clip()

    def _end_clip(self) -> None:
        clip, self._clip = self._clip, None
        if clip:
            clip.close()

    def _name(self, start: float) -> str:
        if self._source.is_live:
            return f"{datetime.now():%Y-%m-%d_%H-%M-%S.%f}"[:-3] + ".mp4"
        minutes, milliseconds = divmod(round(1000 * start), 60_000)
        return f"{minutes // 60:02}-{minutes % 60:02}-{milliseconds / 1000:06.3f}.mp4"
