"""Exporting the open file with `jsal run`'s code, and keeping the settings."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from jsal_core.errors import JsalError
from jsal_core.media.stills import WRITABLE_SUFFIXES
from jsal_core.presets import load_preset, save_preset

from ..cli.options import run_command
from .dialogs import ask_for_folder, ask_to_open, ask_to_save, file_filter
from .session import Session
from .task import Report, TaskBar

_PRESETS = "Presets (*.toml)"


class Exporter:
    def __init__(self, session: Session, window: QWidget) -> None:
        self._session, self._window = session, window
        self.task = TaskBar(session, "Export")

    def ask_to_export(self, output: str) -> None:
        """`output` is one of `Job`'s: boxes, overlay, crop, maps or masks."""
        source = self._session.source
        if source is None or source.kind == "camera":
            self._session.problem.emit("Export needs a file or a folder. For a camera, record.")
            return
        if self.task.is_running:
            self._session.problem.emit("An export is running. Wait for it, or cancel it.")
            return
        title, stem = f"Export {output}", f"{Path(source.name).stem}-{output}"
        is_folder = output in {"maps", "masks"} or (
            output != "boxes" and source.kind == "stills" and len(source.files) > 1
        )
        if is_folder:
            path = ask_for_folder(self._window, f"{title} to a folder")
        elif output == "boxes":
            path = ask_to_save(self._window, title, f"{stem}.csv", "Box files (*.csv *.jsonl)")
        elif source.kind == "stills":
            kinds = file_filter("Pictures", WRITABLE_SUFFIXES)
            path = ask_to_save(self._window, title, f"{stem}.png", kinds)
        else:
            path = ask_to_save(self._window, title, f"{stem}.mp4", "Video (*.mp4)")
        if path:
            self.start_export(output, path, overwrite=not is_folder)  # the dialog has asked

    def start_export(self, output: str, path: Path, overwrite: bool = False) -> None:
        from jsal_core.export.job import Job
        from jsal_core.export.runner import Progress, export

        session, request = self._session, self._session.request
        chosen: dict[str, Any] = {output: path}
        if request.aspect:
            chosen["aspect"] = request.aspect
        if (shown := session.shown) and shown.followed is not None:
            for found in shown.result.objects:
                if found.id == shown.followed:
                    chosen["follow_from"] = shown.frame.index, found.box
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

    def ask_to_open_preset(self) -> None:
        if path := ask_to_open(self._window, "Open preset", _PRESETS):
            self.open_preset(path)

    def open_preset(self, path: Path) -> None:
        try:
            self._session.change(settings=load_preset(path))
            self._session.notice.emit(f"Applied {path}")
        except JsalError as error:
            self._session.problem.emit(str(error))

    def ask_to_save_preset(self) -> None:
        if path := ask_to_save(self._window, "Save preset", "preset.toml", _PRESETS):
            try:
                save_preset(self._session.request.settings, path)
                self._session.notice.emit(f"Saved {path}")
            except JsalError as error:
                self._session.problem.emit(str(error))

    def copy_command(self) -> None:
        session = self._session
        extra = ("--fps", f"{session.fps:g}") if session.fps else ()
        command = run_command(str(session.address or "SOURCE"), session.request.settings, *extra)
        QApplication.clipboard().setText(command)
        session.notice.emit("Command copied")
