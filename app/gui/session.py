"""The window's state. Widgets change it through these methods and derive what they show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from jsal_core.box import Box
from jsal_core.errors import OutputError
from jsal_core.export.job import Job
from jsal_core.media.address import name_of
from jsal_core.media.camera import Camera
from jsal_core.media.folder import Stills
from jsal_core.media.frame import Source
from jsal_core.media.sources import is_stream
from jsal_core.runtime.files import is_same_file
from jsal_core.runtime.memory import release_freed_memory
from jsal_core.selection import Point, Selection, within
from jsal_core.settings import Settings

from ..playback.file_player import FilePlayer
from ..playback.live_player import LivePlayer
from ..playback.pipeline import Pipeline
from ..playback.player import Player, Span
from ..playback.rendered_frame import RenderedFrame
from ..playback.request import Request
from ..playback.statistics import Sample, Statistics
from ..playback.thumbnails import Thumbnail
from .opener import Opener

_PREVIEW_MS = 900  # that a preview stays after its slider was last moved


class Session(QObject):
    request_changed = Signal()
    source_changed = Signal()
    state_changed = Signal()  # playing or not, the timeline's length, or the in and out points
    frame_ready = Signal()  # paint `rendered` now
    thumbnails_changed = Signal()
    events_changed = Signal()
    stalled = Signal()  # an error has stopped the frames
    pointer_moved = Signal(float, float)  # as fractions of the analysed part
    problem = Signal(str)  # empty to withdraw the last one
    notice = Signal(str)
    _updated = Signal()  # from any thread

    def __init__(self, settings: Settings, resolution: tuple[int, int] | None = None) -> None:
        super().__init__()
        self.request = Request(settings)
        self.resolution = resolution
        self.loops = True
        self.address: str | Path = ""  # what the source was opened by
        self.fps: float | None = None
        self._player: Player | None = None
        self._pipeline: Pipeline | None = None
        self.rendered: RenderedFrame | None = None
        self.thumbnails: Mapping[str, Thumbnail] = {}
        self.statistics = Statistics()
        self.files_in_use: dict[str, Sequence[Path]] = {}  # by what is reading or writing them
        self.events: Sequence[tuple[int, int]] = ()  # first and last frames
        self._opener = Opener()
        self._state = (False, 0)
        self._error = ""
        self._preview_timer = QTimer(self, singleShot=True, interval=_PREVIEW_MS)
        self._preview_timer.timeout.connect(lambda: self.change(preview=None))
        self._updated.connect(self._collect, Qt.ConnectionType.QueuedConnection)
        self._opener.refused.connect(self._refuse)
        self._opener.status.connect(self.problem, Qt.ConnectionType.QueuedConnection)

    @property
    def source(self) -> Source | None:
        return self._pipeline.source if self._pipeline else None

    @property
    def is_playing(self) -> bool:
        return self._player is not None and self._player.is_playing

    @property
    def frame_count(self) -> int:
        """0 for a camera, or until a file has been scanned."""
        return len(self._pipeline.times) if self._pipeline else 0

    @property
    def has_timeline(self) -> bool:
        """Whether the source is a video in which any frame can be reached."""
        return bool(self.source and self.source.is_timed and self.frame_count)

    @property
    def span(self) -> Span:
        return self._player.span if self._player else Span()

    @property
    def span_times(self) -> tuple[float, float | None]:
        """The in and out points as the start and the end of a job."""
        first, last = self.span
        times = self._pipeline.times if self._pipeline else ()
        end = None if last is None or last + 1 >= len(times) else times[last + 1]
        return times[first] if first else 0.0, end

    @property
    def dropped(self) -> Counter[str]:
        """Frames lost since the source was opened, by the stage that was too slow."""
        return self._pipeline.dropped if self._pipeline else Counter()

    @property
    def is_stalled(self) -> bool:
        return bool(self._pipeline and self._pipeline.error)

    @property
    def busy_for(self) -> float:
        """Seconds spent on the present frame so far."""
        return self._pipeline.busy_for if self._pipeline else 0.0

    def open(
        self,
        address: str | Path,
        fps: float | None = None,
        roi: Box | None = None,
        live: bool = False,
    ) -> None:
        """Switch to this source. If it is a bad one, say so and keep the present one."""
        if is_stream(address):  # it may take seconds to answer
            self.notice.emit(f"Opening {name_of(address)}…")
        self._opener.open(
            address, fps, self.resolution, live, partial(self._switch, address, fps, roi)
        )

    def _refuse(self, problem: str) -> None:
        self.notice.emit("")
        self.problem.emit(problem)

    def _switch(
        self, address: str | Path, fps: float | None, roi: Box | None, source: Source
    ) -> None:
        self._stop_player()
        self.address, self.fps, self.rendered, self._error = address, fps, None, ""
        self.statistics = Statistics()
        self.problem.emit("")
        self.notice.emit("")
        self.change(truth=None, roi=roi, prompts=(), zoom=1.0, centre=Request.centre)
        source.ask_permission()
        self._pipeline = Pipeline(source, self.request, self._updated.emit)
        player = LivePlayer if source.is_live else FilePlayer
        self._player = player(self._pipeline, playing=source.is_timed)
        self._player.loops = self.loops
        self.source_changed.emit()
        self._collect()

    def close(self) -> None:
        """Release the source, and wait until that is done."""
        self._preview_timer.stop()
        self._stop_player()
        self._opener.stop()

    def _stop_player(self) -> None:
        player, self._player, self._pipeline = self._player, None, None
        if player:
            player.stop()
            self._opener.release(partial(_close, player))

    def check_not_in_use(self, path: Path) -> None:
        """Refuse to write to a file that an export or a recording is using."""
        for user, files in self.files_in_use.items():
            if any(is_same_file(path, file) for file in files):
                raise OutputError(f"{path}: is in use by {user}")

    def change(self, **changes: Any) -> None:
        """Change fields of the `Request`."""
        request = replace(self.request, **changes)
        if request.roi and request.roi != self.request.roi:
            request = replace(request, prompts=within(request.prompts, request.roi))
        if request != self.request:
            self.request = request
            if self._pipeline:
                self._pipeline.ask(request)
            self.request_changed.emit()

    def tune(self, **changes: Any) -> None:
        self.change(settings=replace(self.request.settings, **changes))

    def restyle(self, **changes: Any) -> None:
        self.change(style=replace(self.request.style, **changes))

    def show_view(self, view: str) -> None:
        """Also ends whatever would be shown in its place."""
        old, new = self.request.style, replace(self.request.style, view=view)
        if new.hides_background != old.hides_background:  # those are for looking at the person
            new = replace(new, boxes=not new.hides_background)
        self.change(style=new, errors=False, preview=None)

    def choose_method(self, method: str) -> None:
        self.change(settings=replace(self.request.settings, method=method), preview=None)

    def preview(self, method: str, is_held: bool) -> None:
        """Unless it is the main method, show its map while a slider is held and a moment after."""
        self.change(preview=None if method == self.request.settings.method else method)
        if is_held:
            self._preview_timer.stop()
        else:
            self._preview_timer.start()

    def job(self, **outputs: Any) -> Job:
        """The job that writes what is shown to these outputs. The mirror and zoom are left out."""
        request, (start, end) = self.request, self.span_times
        source = self.source if self.source and is_stream(self.address) else self.address
        if isinstance(source, str | Path) and isinstance(self.source, Stills):
            # The pictures that are shown, and not the folder's videos. It reports its own bad ones.
            source = Stills(self.source.name, self.source.files, self.fps)
        job = Job(
            sources=[source], settings=request.settings, roi=request.roi, fps=self.fps, **outputs
        )
        job = replace(job, style=replace(request.style, mirror=False), start=start, end=end)
        job = replace(
            job, live=is_stream(self.address) and bool(self.source and self.source.is_live)
        )
        if request.aspect:
            job = replace(job, aspect=request.aspect, reframe=bool(job.overlay))
        return replace(job, follow=request.selections or None)

    def show_events(self, events: Sequence[tuple[int, int]]) -> None:
        if events != self.events:
            self.events = events
            self.events_changed.emit()

    def mark_in(self) -> None:
        if self._player:
            here, last = self._player.position, self.span.last
            self.set_span(Span(here, last if last is not None and last > here else None))

    def mark_out(self) -> None:
        if self._player:
            here, first = self._player.position, self.span.first
            self.set_span(Span(first if first < here else 0, here))

    def set_span(self, span: Span) -> None:
        if self._player and self.has_timeline:
            self._player.set_span(span)
            self.state_changed.emit()

    def set_resolution(self, resolution: tuple[int, int] | None) -> None:
        self.resolution = resolution
        if isinstance(self.source, Camera):
            self.open(self.address)

    def set_loops(self, loops: bool) -> None:
        self.loops = loops
        if self._player:
            self._player.loops = loops

    def play(self, playing: bool) -> None:
        if self._player:
            if playing and not self.is_playing:
                self.statistics.resume(perf_counter())
            self._player.play(playing)

    def seek(self, index: int) -> None:
        if self._player and self.frame_count:
            self._player.seek(index)

    def step(self, frames: int) -> None:
        if self._player and self.frame_count:
            self._player.step(frames)

    def skip(self, seconds: float) -> None:
        """Jump by this long; among stills, by one picture."""
        if not (self._player and self.source and self.frame_count):
            return
        if not self.source.is_timed:
            self.step(1 if seconds > 0 else -1)
        else:
            now = self.source.times()[min(self._player.position, self.frame_count - 1)]
            self.seek(self.source.index_at(now + seconds))

    def point(self, clicks: tuple[Point, ...] = (), box: Box | None = None) -> None:
        """Select a thing on the frame that is shown, or correct the one that is followed."""
        if self.rendered is None:
            return
        result = self.rendered.result
        area, old = result.roi or Box(0, 0, *result.size), self.request.prompts
        prompt = (
            Selection(self.rendered.frame.index, clicks, box)
            .cut_to(self.request.roi or area)
            .cut_to(area)
        )
        if prompt.can_start or (prompt.clicks and old):
            self.change(prompts=(*old, prompt))
            if self.is_playing and self.has_timeline:  # the analysis is a frame or two further on
                self.seek(prompt.frame)
        elif prompt.clicks:
            self.notice.emit("First click on the thing to follow")

    def undo_click(self) -> None:
        self.change(prompts=self.request.prompts[:-1])

    def follow_next(self) -> None:
        """Follow the object with the next id, and after the last the first."""
        result = self.rendered.result if self.rendered else None
        if result and (seen := [found for found in result.objects if found.is_seen]):
            chosen = min(seen, key=lambda found: (found.id <= seen[0].id, found.id))
            self.change(prompts=())
            self.point(box=chosen.box)

    def _collect(self) -> None:
        pipeline = self._pipeline
        if pipeline is None:
            return
        if rendered := pipeline.take():
            self.rendered, began = rendered, perf_counter()
            self.frame_ready.emit()
            if rendered.due is not None:
                now = perf_counter()
                stages = {**rendered.seconds, "paint": now - began}
                self.statistics.add(Sample(now, now - rendered.due, stages))
        if pipeline.thumbnails.latest is not self.thumbnails:
            self.thumbnails = pipeline.thumbnails.latest
            self.thumbnails_changed.emit()
        if pipeline.error != self._error:
            self._error = pipeline.error
            self.problem.emit(self._error)
            if self._error:
                self.stalled.emit()
        if (self.is_playing, self.frame_count) != self._state:
            self._state = self.is_playing, self.frame_count
            self.state_changed.emit()


def _close(player: Player) -> None:
    player.close()
    release_freed_memory()
