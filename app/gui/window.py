"""The main window: the picture, with the panels docked around it."""

from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QVBoxLayout, QWidget

from jsal_core.media.sources import DEMO

from .banner import Banner
from .canvas import Canvas
from .capture import Capture
from .exporter import Exporter
from .full_screen import FullScreen
from .menus import Menus
from .panels import Panels
from .preferences import Preferences
from .preset_actions import PresetActions
from .session import Session
from .transport import Transport
from .widgets import plain_label

_SLOW_FRAME = 0.5  # seconds, which only compiling or a huge picture takes


class Window(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.preferences = session, Preferences()
        self._resumes_when_restored = False
        self.banner, self.canvas = Banner(), Canvas(session)
        self.capture, self.exporter = Capture(session, self), Exporter(session, self)
        self.presets = PresetActions(session, self)
        self.panels = Panels(self, session, self.canvas)
        self.transport = Transport(session)
        self.full_screen = FullScreen(self, (self.menuBar(), self.statusBar(), self.transport))
        self.menus = Menus(self, session)
        self.menus.add_file(self.preferences, self.capture, self.exporter)
        self.transport.set_actions(self.menus.add_playback())
        self.menus.add_view(self.canvas, self.full_screen)
        self.menus.add_tuning(self.presets, self.panels)
        self.menus.add_panels(self.panels)
        self._build_centre()

        self._recording = plain_label("● Recording")
        self.statusBar().addPermanentWidget(self._recording)
        self.statusBar().addPermanentWidget(self.exporter.task)
        self._ticker = QTimer(self, interval=250)
        self._ticker.timeout.connect(self._refresh_captions)
        self._ticker.start()
        self.setWindowIcon(QIcon(str(files("jsal_assets") / "icon.svg")))
        self.setAcceptDrops(True)

        session.problem.connect(self.banner.show_text)
        session.notice.connect(self._show_notice)
        session.source_changed.connect(self._remember_source)
        for signal in (
            session.source_changed,
            session.state_changed,
            self.capture.recording_changed,
        ):
            signal.connect(self._refresh)
        self.canvas.double_clicked.connect(self.full_screen.toggle)
        self._refresh()
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 800)))
        self.preferences.restore_layout(self)
        self.canvas.setFocus()

    def quit_soon(self) -> None:
        """Close from the event loop, whatever dialog is open. Safe in a signal handler."""
        QTimer.singleShot(0, self, self._quit)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            if self.isMinimized() and self.session.is_playing and not self.capture.recorder:
                self._resumes_when_restored = True
                self.session.play(False)
            elif not self.isMinimized() and self._resumes_when_restored:
                self._resumes_when_restored = False
                self.session.play(True)
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        path = Path(next(url for url in event.mimeData().urls() if url.isLocalFile()).toLocalFile())
        if path.suffix.lower() == ".toml":
            self.presets.open_preset(path)
        else:
            self.session.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.preferences.save_layout(*self.full_screen.normal_layout())
        self._ticker.stop()
        self.hide()  # a thread may take a moment to finish its step
        self.capture.stop_recording()
        for task in (self.exporter.task, self.panels.truth.pairing, self.panels.truth.sweep.task):
            task.stop()
        self.session.close()
        super().closeEvent(event)

    def _quit(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.close()
        QApplication.quit()

    def _build_centre(self) -> None:
        centre = QWidget()
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in (self.banner, self.canvas, self.transport):
            layout.addWidget(widget, int(widget is self.canvas))
        self.setCentralWidget(centre)

    def _show_notice(self, text: str) -> None:
        self.statusBar().showMessage(text, 8000)

    def _remember_source(self) -> None:
        source = self.session.source
        if source and not source.is_live and self.session.address != DEMO:
            self.preferences.add_recent(str(Path(self.session.address).absolute()))

    def _refresh(self) -> None:
        is_recording = self.capture.recorder is not None
        self._recording.setVisible(is_recording)
        self.menus.record.setText("Stop recording" if is_recording else "Record…")
        self.menus.play.setText("Pause" if self.session.is_playing else "Play")
        self._refresh_captions()

    def _refresh_captions(self) -> None:
        session, canvas = self.session, self.canvas
        source = session.source
        title = f"{source.title} – JSAL" if source else "JSAL"
        self.setWindowTitle(title.replace("[*]", "[*][*]"))  # Qt's placeholder for unsaved changes
        read_out = waiting = ""
        if source is None:
            waiting = "Open or drop a video, a picture or a folder"
        elif session.busy_for > _SLOW_FRAME:
            waiting = "Working… The first start compiles for this processor, once."
        if self.isFullScreen() and session.is_playing and session.statistics.samples:
            _, rates, latencies = session.statistics.series()
            read_out = f"{rates[-1]:.0f} FPS   {latencies[-10:].mean():.0f} ms"
        if self.isFullScreen() and self.capture.recorder:
            read_out = f"● {read_out}"
        if (read_out, waiting) != (canvas.read_out, canvas.waiting):
            canvas.read_out, canvas.waiting = read_out, waiting
            canvas.update()
