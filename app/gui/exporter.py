"""Exporting the open file with `jsal run`'s code."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from jsal_core.errors import JsalError
from jsal_core.export.job import OUTPUTS
from jsal_core.export.progress import Progress
from jsal_core.media.frame import Source
from jsal_core.media.stills import WRITABLE_SUFFIXES

from .dialogs import ask_for_folder, ask_to_save, confirm, file_filter
from .session import Session
from .task import Report, TaskBar


class Exporter:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window
        self.task = TaskBar(session, "Export")

    def ask_to_export(self, output: str) -> None:
        """`output` is one of `OUTPUTS`."""
        source = self._session.source
        if source is None or not source.can_seek:
            self._session.problem.emit(
                "Export needs a file or a folder. Record a camera or a stream."
            )
            return
        if self.task.is_running:
            self._session.problem.emit("An export is running. Wait for it, or cancel it.")
            return
        title, name = f"Export {output}", default_name(source, output)
        kinds = _kinds(source, output)
        if kinds is None:
            path = ask_for_folder(self._window, f"{title} to a folder")
        else:
            path = ask_to_save(self._window, title, name, file_filter(*kinds))
        if path:
            self.start_export(output, path, overwrite=kinds is not None)  # the dialog has asked

    def start_export(self, output: str, path: Path, overwrite: bool = False) -> None:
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
        job = session.job(overwrite=overwrite, **{output: path})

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
                question = f"{path} already has files of this export. Replace them?"
                if confirm(self._window, f"Export {output}", question):
                    self.start_export(output, path, overwrite=True)
                return
            session.problem.emit("\n".join(outcome.problems + outcome.notices))
            ended = "was cancelled" if outcome.cancelled else "had problems"
            failed = f"The export {ended}: {outcome.reached}"
            session.notice.emit(f"Saved {path}" if outcome.is_complete else failed)

        session.notice.emit("")
        self.task.start(work, finish)


def default_name(source: Source, output: str) -> str:
    """A name for this output of the source, with no folder."""
    kinds, stem = _kinds(source, output), Path(source.file_name).stem.lstrip("-")
    return f"{stem}-{output}{kinds[1][0] if kinds else ''}"


def _kinds(source: Source, output: str) -> tuple[str, Sequence[str]] | None:
    """What the output's file is called, and its suffixes. None for a folder."""
    if OUTPUTS[output].suffixes:
        return OUTPUTS[output].title, OUTPUTS[output].suffixes
    if OUTPUTS[output].metavar == "DIR" or (not source.is_timed and len(source.files) > 1):
        return None
    return ("Video", (".mp4",)) if source.is_timed else ("Pictures", WRITABLE_SUFFIXES)
