"""Exporting the open file with `jsal run`'s code."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from jsal_core.errors import JsalError
from jsal_core.export.progress import Progress
from jsal_core.imaging.arrays import Size

from .dialogs import confirm
from .export_dialog import ExportDialog
from .preferences import Preferences
from .session import Session
from .task import Report, TaskBar


class Exporter:
    def __init__(self, session: Session, window: QWidget, preferences: Preferences) -> None:
        self._session, self._window, self._preferences = session, window, preferences
        self.task = TaskBar(session, "Export")

    def ask_to_export(self) -> None:
        source, rendered = self._session.source, self._session.rendered
        if source is None or rendered is None or not source.can_seek:
            self._session.problem.emit(
                "Export needs a file or a folder. Record a camera or a stream."
            )
            return
        if self.task.is_running:
            self._session.problem.emit("An export is running. Wait for it, or cancel it.")
            return
        style, crop, whole = rendered.request.style, rendered.analysed.crop, rendered.result.size
        width, height = crop[2:] if crop and rendered.request.aspect else whole
        shown, folder = (width * style.panes, height), self._preferences.export_folder()
        dialog = ExportDialog(self._window, source, shown, whole, folder)
        if dialog.exec():
            self._preferences.set_export_folder(dialog.path.parent)
            self.start_export(dialog.form.output, dialog.path, size=dialog.chosen_size)
        dialog.deleteLater()

    def start_export(
        self, output: str, path: Path, overwrite: bool = False, size: Size | None = None
    ) -> None:
        """`output` is one of `OUTPUTS`."""
        from jsal_core.export.runner import export

        session = self._session
        try:
            session.check_not_in_use(path)
        except JsalError as error:
            session.problem.emit(str(error))
            return
        session.files_in_use["the export"] = [
            path,
            *(session.source.files if session.source else ()),
        ]
        job = session.job(overwrite=overwrite, size=size, **{output: path})

        def work(report: Report) -> Progress | None:
            try:
                return export(job, lambda progress: report(progress.written, progress.total))
            except JsalError as error:
                if error.remedy == "overwrite":
                    return None
                raise
            finally:
                session.files_in_use["the export"] = ()

        def finish(outcome: Progress | None) -> None:
            if outcome is None:
                there = (
                    "has files of this export. Replace them"
                    if path.is_dir()
                    else "exists. Replace it"
                )
                if confirm(self._window, "Export", f"{path} already {there}?"):
                    self.start_export(output, path, True, size)
                return
            session.problem.emit("\n".join(outcome.problems + outcome.notices))
            ended = "was cancelled" if outcome.cancelled else "had problems"
            failed = f"The export {ended}: {outcome.reached}"
            session.notice.emit(f"Saved {path}" if outcome.is_complete else failed)

        session.notice.emit("")
        self.task.start(work, finish)
