"""The spans in which an object is present: found by a scan of a file, or as a camera runs."""

from collections.abc import Sequence
from contextlib import closing
from time import sleep

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidgetItem

from jsal_core.export.job import Job
from jsal_core.media.frame import Frame
from jsal_core.result import Result
from jsal_core.tracking.events import Event, EventFinder

from .session import Session
from .setting_row import setting_switch
from .task import AutomaticTask, Report
from .widgets import Panel, clock, column, icon_button, plain_label, row, table

_MOST_LIVE_EVENTS = 1000
_PAUSE_PER_PIXEL = 8e-9  # seconds after each scanned frame, which leave playback a core


class EventsPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._ended: list[Event] = []  # a scan adds to it from its thread
        self._finder = EventFinder()
        self._listed: list[Event] = []
        self._pending = 0  # a jump that waits for the scan to find its event
        self.task = AutomaticTask(session, "Scan")
        self.summary = plain_label(role="dim", wrap=True)
        self.list = table("Events", ["Start", "Length", "Objects"])
        self.list.itemClicked.connect(self._go_to)
        self.list.itemActivated.connect(self._go_to)
        steps = row(
            self.summary,
            icon_button("arrow-up-s-line", "Previous event (Shift+E)", lambda: self.jump(-1)),
            icon_button("arrow-down-s-line", "Next event (E)", lambda: self.jump(1)),
            stretch=self.summary,
            spacing=2,
        )
        self.moving_only = setting_switch(session, "moving_only")
        layout = column(steps, self.moving_only, self.task, self.list, spacing=2)
        layout.setContentsMargins(8, 0, 8, 6)
        self.setLayout(layout)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * 30)
        self.task.progressed.connect(self._refresh)
        for signal in (session.request_changed, session.source_changed):
            signal.connect(self._keep_current)
        session.frame_ready.connect(self._watch)

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self._keep_current()

    def jump(self, direction: int) -> None:
        """To the start of the next event, or of the one before."""
        rendered, self._pending = self.session.rendered, 0
        if rendered is None or not self.session.has_timeline:
            return
        here, starts = rendered.frame.index, [event.first_frame for event in self._listed]
        if direction > 0:
            target = min((start for start in starts if start > here), default=None)
        else:  # while playing, the start just passed is not the one that is meant
            slack = round(1 / rendered.frame.duration) if self.session.is_playing else 0
            target = max((start for start in starts if start < here - slack), default=None)
        if self.task.is_busy and (target is None or self.task.done < here):
            self._pending = direction
        elif target is None:
            self.session.notice.emit(f"No {'later' if direction > 0 else 'earlier'} event")
        else:
            self.session.seek(target)

    def _keep_current(self) -> None:
        source, request = self.session.source, self.session.request
        is_wanted = self.is_active and source is not None and source.is_timed
        inputs = (source, request.settings, request.roi, request.prompts) if is_wanted else None
        ended, finder = list[Event](), EventFinder()

        def scan(report: Report) -> list[Exception]:
            from jsal_core.export.analysis import analyse_video

            assert source is not None
            problems: list[Exception] = []
            if source.can_seek:
                job = Job(
                    sources=[source],
                    settings=request.settings,
                    roi=request.roi,
                    follow=request.selections or None,
                )
                with closing(analyse_video(job, source, problems.append)) as frames:
                    for frame, result, _ in frames:
                        ended.extend(_ended_by(frame, result, finder))
                        report(frame.index + 1, round((source.duration or 0) * source.rate))
                        if self.session.is_playing:
                            sleep(_PAUSE_PER_PIXEL * result.size[0] * result.size[1])
            return problems

        if self.task.keep_current(inputs, scan, self._finish):
            self._ended, self._finder, self._pending = ended, finder, 0
            self._refresh()

    def _watch(self) -> None:
        """A source that cannot be scanned has its events noted as they are shown."""
        source, rendered = self.session.source, self.session.rendered
        if self.is_active and source and rendered and not source.can_seek and rendered.due:
            ended = _ended_by(rendered.frame, rendered.result, self._finder)
            self._ended = [*self._ended, *ended][-_MOST_LIVE_EVENTS:]
            self._refresh()

    def _finish(self, problems: Sequence[Exception]) -> None:
        if problems:
            self.session.problem.emit("\n".join(map(str, problems)))
        self._refresh()

    def _refresh(self) -> None:
        ended, current = list(self._ended), self._finder.current
        events = [*ended, current] if current and current not in ended else ended
        while self.list.topLevelItemCount() > len(events):
            self.list.takeTopLevelItem(len(events))
        for place, event in enumerate(events):
            if self._listed[place : place + 1] != [event]:
                item = self.list.topLevelItem(place) or QTreeWidgetItem(self.list)
                cells = (
                    clock(event.start, 1),
                    f"{event.end - event.start:.1f} s",
                    str(event.objects),
                )
                for number, text in enumerate(cells):
                    item.setText(number, text)
                item.setData(0, Qt.ItemDataRole.UserRole, event.first_frame)
        self._listed = events
        self.session.show_events([(event.first_frame, event.last_frame) for event in events])
        source = self.session.source
        count = {0: "No events", 1: "1 event"}.get(len(events), f"{len(events)} events")
        found = f"{count} so far" if self.task.is_busy else count
        self.summary.setText(found if source and source.is_timed else "Events need a video")
        if self._pending:
            self.jump(self._pending)

    def _go_to(self, item: QTreeWidgetItem) -> None:
        self.session.seek(item.data(0, Qt.ItemDataRole.UserRole))


def _ended_by(frame: Frame, result: Result, finder: EventFinder) -> list[Event]:
    """Show `finder` the frame. A source that starts over also ends the event."""
    if finder.current and frame.time < finder.current.start:
        event = finder.finish()
    else:
        event = finder.see(frame.index, frame.time, frame.duration, (o.id for o in result.reported))
    return [event] if event else []
