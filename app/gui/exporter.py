"""Exporting the open file with `jsal run`'s code."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from jsal_core.export.job import OUTPUTS, Job
from jsal_core.media.stills import WRITABLE_SUFFIXES

from .dialogs import ask_for_folder, ask_to_save, file_filter
from .session import Session
from .task import Report, TaskBar


class Exporter:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window
        self.task = TaskBar(session, "Export")

    def ask_to_export(self, output: str) -> None:
        """`output` is one of `OUTPUTS`."""
        source = self._session.source
        if source is None or source.is_live:
            self._session.problem.emit("Export needs a file or a folder. For a camera, record.")
            return
        if self.task.is_running:
            self._session.problem.emit("An export is running. Wait for it, or cancel it.")
            return
        title, stem = f"Export {output}", f"{Path(source.name).stem}-{output}"
        is_folder = OUTPUTS[output].metavar == "DIR" or (
            output != "boxes" and not source.is_timed and len(source.files) > 1
        )
        if is_folder:
            path = ask_for_folder(self._window, f"{title} to a folder")
        elif output == "boxes":
            path = ask_to_save(self._window, title, f"{stem}.csv", "Box files (*.csv *.jsonl)")
        elif not source.is_timed:
            kinds = file_filter("Pictures", WRITABLE_SUFFIXES)
            path = ask_to_save(self._window, title, f"{stem}.png", kinds)
        else:
            path = ask_to_save(self._window, title, f"{stem}.mp4", "Video (*.mp4)")
        if path:
            self.start_export(output, path, overwrite=not is_folder)  # the dialog has asked

    def start_export(self, output: str, path: Path, overwrite: bool = False) -> None:
        from jsal_core.export.runner import Progress, export

        session, request = self._session, self._session.request
        chosen: dict[str, Any] = {output: path}
        if request.aspect:
            chosen["aspect"] = request.aspect
        if (rendered := session.rendered) and rendered.followed is not None:
            for found in rendered.result.objects:
                if found.id == rendered.followed:
                    chosen["follow_from"] = rendered.frame.index, found.box
        job = Job(
            source=session.address,
            fps=session.fps,
            settings=request.settings,
            style=replace(request.style, mirror=False),
            overwrite=overwrite,
            **chosen,
        )

        def work(report: Report) -> Progress:
            return export(job, lambda progress: report(progress.written, progress.total))

        def finish(outcome: Progress) -> None:
            session.problem.emit("\n".join(outcome.problems))
            done = f"Export cancelled: {outcome.reached}" if outcome.cancelled else f"Saved {path}"
            session.notice.emit(done if outcome.written or outcome.cancelled else "")

        self.task.start(work, finish)
