"""Exporting the open file with `jsal run`'s code."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from jsal_core.errors import JsalError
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
            path = ask_to_save(
                self._window, title, f"{stem}.csv", file_filter("Box files", (".csv", ".jsonl"))
            )
        elif not source.is_timed:
            kinds = file_filter("Pictures", WRITABLE_SUFFIXES)
            path = ask_to_save(self._window, title, f"{stem}.png", kinds)
        else:
            path = ask_to_save(self._window, title, f"{stem}.mp4", file_filter("Video", [".mp4"]))
        if path:
            self.start_export(output, path, overwrite=not is_folder)  # the dialog has asked

    def start_export(self, output: str, path: Path, overwrite: bool = False) -> None:
        from jsal_core.export.runner import Progress, export

        session, request = self._session, self._session.request
        chosen: dict[str, Any] = {output: path}
        if request.aspect:
            chosen["aspect"] = request.aspect
        if session.followed:
            chosen["follow_from"] = session.followed.frame, session.followed.box
        try:
            session.check_not_in_use(path)
        except JsalError as error:
            session.problem.emit(str(error))
            return
        session.files_in_use["the export"] = [
            path,
            *(session.source.files if session.source else ()),
        ]
        job = Job(
            source=session.address,
            fps=session.fps,
            settings=request.settings,
            style=replace(request.style, mirror=False),
            overwrite=overwrite,
            **chosen,
        )

        def work(report: Report) -> Progress:
            try:
                return export(job, lambda progress: report(progress.written, progress.total))
            finally:
                session.files_in_use["the export"] = ()

        def finish(outcome: Progress) -> None:
            session.problem.emit("\n".join(outcome.problems + outcome.notices))
            ended = "was cancelled" if outcome.cancelled else "had problems"
            failed = f"The export {ended}: {outcome.reached}"
            session.notice.emit(f"Saved {path}" if outcome.is_complete else failed)

        self.task.start(work, finish)
