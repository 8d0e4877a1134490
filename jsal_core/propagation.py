"""Following a selected thing through a source, both ways. The window and exports share this."""

import pickle
import sqlite3
import threading
import zlib
from collections.abc import Callable, Generator
from contextlib import closing
from itertools import takewhile

import cv2

from .errors import SourceError
from .following.follower import Anchor, Sighting
from .locator import Locator
from .media.frame import Frame, Frames, Source
from .result import Result
from .runtime.threads import check_stop
from .selection import Selection, Selections

# Frames that are read at once to be taken in reverse. A chunk needs a seek, so it should be long.
_MOST_FRAMES, _MOST_PIXELS = 150, 300_000_000


SightingAt = Callable[[int], Sighting | None]  # None if it is not known yet


class Sightings:
    """The thing on each frame, before that frame's own selection, kept in a temporary file.

    Any thread may use it.
    """

    def __init__(self) -> None:
        self._file, self._lock = sqlite3.connect("", check_same_thread=False), threading.Lock()
        self._file.execute("create table sightings (frame integer primary key, pickled blob)")
        self._anchors: list[tuple[Anchor, ...]] = [()]  # one entry for each selection

    def add(self, index: int, sighting: Sighting) -> None:
        with self._lock:
            if sighting.anchors and sighting.anchors is not self._anchors[-1]:
                self._anchors.append(sighting.anchors)
            row = sighting.found, len(self._anchors) - 1 if sighting.anchors else 0
            pickled = zlib.compress(pickle.dumps(row), 1)
            try:
                self._file.execute("replace into sightings values (?, ?)", (index, pickled))
            except sqlite3.OperationalError as error:
                raise SourceError(f"a temporary file: cannot write: {error}") from None

    def get(self, index: int) -> Sighting | None:
        with self._lock:
            query = "select pickled from sightings where frame = ?"
            for (pickled,) in self._file.execute(query, (index,)).fetchall():
                found, anchors = pickle.loads(zlib.decompress(pickled))
                return Sighting(found, self._anchors[anchors])
        return None

    def close(self) -> None:
        self._file.close()


def propagate(
    source: Source, locator: Locator, selections: Selections, backwards: bool
) -> Generator[tuple[int, Sighting]]:
    """Feed a new Locator the frames from the first selection's on, to the start or to the end."""
    first, by_frame = selections[0].frame, {one.frame: one for one in selections}
    with closing(_reversed(source, first) if backwards else source.frames(first)) as frames:
        for frame in frames:
            check_stop()
            locator.update(frame.image, -frame.time if backwards else frame.time, copy=False)
            sighting = locator.sighting
            yield frame.index, sighting._replace(anchors=()) if backwards else sighting
            if selection := by_frame.get(frame.index):
                locator.select(selection.clicks, selection.box)


def _reversed(source: Source, last: int) -> Frames:
    """The frames from `last` down to 0. All but the first wait as JPEG, a tenth of their size."""
    with closing(source.frames(last)) as frames:
        if (first := next(frames, None)) is None:
            return
    yield first
    count = min(max(_MOST_PIXELS // (first.image.size // 3), 1), _MOST_FRAMES)
    for end in range(last, 0, -count):
        with closing(source.frames(max(end - count, 0))) as frames:
            chunk = []
            for frame in takewhile(lambda frame, end=end: frame.index < end, frames):  # type: ignore[misc]
                check_stop()
                chunk.append((cv2.imencode(".jpg", frame.image)[1], frame.index, frame.time))
        for jpeg, index, time in reversed(chunk):
            yield Frame(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), source.name, index, time)  # type: ignore[arg-type]


class Prompter:
    """Gives one Locator, which reads forwards, the selections that are due on each frame.

    They may change from call to call. Where that Locator has not followed the thing all the way
    from the first selection, `sighting_at` is asked. Without it, as on a camera, each selection
    acts as soon as it is given.
    """

    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._earlier: Selections | None = None  # that led to this frame; None if that is not known
        self._own: Selection | None = None
        self._before_each: tuple[Sighting, ...] = ()  # of `_earlier` and `_own`, to undo them

    @property
    def is_waiting(self) -> bool:
        """Whether `sighting_at` has not yet got to the frame."""
        return self._frame is not None and self._earlier is None

    def prompted(
        self,
        locator: Locator,
        frame: Frame,
        result: Result,
        selections: Selections,
        sighting_at: SightingAt | None = None,
    ) -> Result:
        """Call it after each `update` or `redo`, with what that returned."""
        if frame is not self._frame:
            if self._own and self._earlier is not None:
                self._earlier += (self._own,)
            is_before = sighting_at and frame.index <= selections[0].frame
            self._earlier, self._own = None if is_before else self._earlier, None
        self._frame = frame
        earlier, own = (
            _on_the_way(selections, frame.index) if sighting_at else self._pending(selections)
        )
        if earlier != self._earlier:
            sighting: Sighting | None = Sighting()
            if earlier:
                sighting = (
                    sighting_at(frame.index) if sighting_at else self._before_each[len(earlier)]
                )
            result = locator.place(sighting or Sighting())
            self._earlier, self._own = earlier if sighting else None, None
        if own != self._own and self._earlier is not None:
            self._before_each, self._own = (
                (*self._before_each[: len(earlier)], locator.sighting),
                own,
            )
            result = locator.select(*own[1:]) if own else locator.select()
        return result

    def _pending(self, selections: Selections) -> tuple[Selections, Selection | None]:
        """Those that have acted on earlier frames and still hold, and the next."""
        pairs = zip(self._earlier or (), selections, strict=False)
        done = tuple(old for old, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        return done, next(iter(selections[len(done) :]), None)


def _on_the_way(selections: Selections, index: int) -> tuple[Selections, Selection | None]:
    """Those from the first selection up to this frame, and its own."""
    step = 1 if index > selections[0].frame else -1
    passed = (one for one in selections if one.frame in range(selections[0].frame, index, step))
    own = next((one for one in selections if one.frame == index), None)
    return tuple(sorted(passed, key=lambda one: step * one.frame)), own
