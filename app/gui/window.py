"""The main window: the picture, with the panels docked round it."""

from collections.abc import Callable
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QDialog, QDockWidget, QMainWindow, QVBoxLayout, QWidget

from jsal_core.media.sources import DEMO, VIDEO_SUFFIXES
from jsal_core.media.stills import PICTURE_SUFFIXES

from .banner import Banner
from .canvas import Canvas
from .capture import Capture
from .compare_panel import ComparePanel
from .dialogs import ask_for_folder, ask_to_open, file_filter
from .dock import Dock
from .exporter import Exporter
from .memory import Memory
from .menus import Menus
from .performance_panel import PerformancePanel
from .session import Session
from .settings_panel import SettingsPanel
from .stages_panel import StagesPanel
from .transport import Transport
from .truth_panel import TruthPanel
from .widgets import Panel, plain_label

_Area = Qt.DockWidgetArea
_SLOW_FRAME = 0.5  # seconds, which only compiling or a huge picture takes


class Window(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.memory = session, Memory()
        self._before_full_screen: tuple[QByteArray, QByteArray] | None = None
        self._resumes_when_restored = False
        self.banner, self.canvas = Banner(), Canvas(session)
        self.capture, self.exporter = Capture(session, self), Exporter(session, self)
        self.settings, self.performance = SettingsPanel(session), PerformancePanel(session)
        self.stages, self.compare = StagesPanel(session), ComparePanel(session)
        self.truth = TruthPanel(session, self.canvas)
        self.docks: dict[str, QDockWidget] = {}
        self._build_docks()
        self.menus = Menus(self)
        self.transport = Transport(session, self.menus.transport)
        self._build_centre()

        self._recording = plain_label("● Recording")
        self.statusBar().addPermanentWidget(self._recording)
        self.statusBar().addPermanentWidget(self.exporter.task)
        self._ticker = QTimer(self, interval=250)
        self._ticker.timeout.connect(self._refresh_captions)
        self._ticker.start()
        self.setWindowIcon(QIcon(str(files("jsal_assets") / "icon.svg")))
        self.setAcceptDrops(True)

        session.problem.connect(self.banner.say)
        session.notice.connect(self._show_notice)
        session.source_changed.connect(self._remember_source)
        for signal in (
            session.source_changed,
            session.state_changed,
            self.capture.recording_changed,
        ):
            signal.connect(self._refresh)
        self.canvas.double_clicked.connect(self.toggle_full_screen)
        self._refresh()
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 800)))
        self._first_layout = self.saveState()
        self.memory.restore_layout(self)
        self.canvas.setFocus()

    def ask_to_open(self) -> None:
        kinds = file_filter("Videos and pictures", sorted(VIDEO_SUFFIXES | PICTURE_SUFFIXES))
        if path := ask_to_open(self, "Open", kinds):
            self.session.open(path)

    def ask_to_open_folder(self) -> None:
        if path := ask_for_folder(self, "Open a folder of pictures"):
            self.session.open(path)

    def in_dock(self, title: str, act: Callable[[], object]) -> None:
        """Bring a panel forward and use it."""
        self.docks[title].show()
        self.docks[title].raise_()
        act()

    def reset_layout(self) -> None:
        self.restoreState(self._first_layout)

    def toggle_full_screen(self) -> None:
        if self._before_full_screen:
            self.leave_full_screen()
            return
        self._before_full_screen = self.saveGeometry(), self.saveState()
        for widget in (*self.docks.values(), *self._bars()):
            widget.hide()
        self.setWindowState(self.windowState() | Qt.WindowState.WindowFullScreen)

    def leave_full_screen(self) -> None:
        before, self._before_full_screen = self._before_full_screen, None
        if before:
            self.setWindowState(self.windowState() & ~Qt.WindowState.WindowFullScreen)
            self.restoreState(before[1])
            for widget in self._bars():
                widget.show()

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
            self.exporter.open_preset(path)
        else:
            self.session.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.memory.save_layout(
            *self._before_full_screen or (self.saveGeometry(), self.saveState())
        )
        self._ticker.stop()
        self.hide()  # a thread may take a moment to finish its step
        self.capture.stop_recording()
        for task in (self.exporter.task, self.truth.pairing, self.truth.sweep.task):
            task.stop()
        self.session.close()
        super().closeEvent(event)

    def _quit(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.close()
        QApplication.quit()

    def _build_docks(self) -> None:
        self.setCorner(Qt.Corner.TopRightCorner, _Area.RightDockWidgetArea)
        self.setCorner(Qt.Corner.BottomRightCorner, _Area.RightDockWidgetArea)
        self.setCorner(Qt.Corner.TopLeftCorner, _Area.LeftDockWidgetArea)
        self.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea)
        self._dock("Settings", self.settings, _Area.RightDockWidgetArea)
        self._dock("Performance", self.performance, _Area.BottomDockWidgetArea)
        self._dock("Stages", self.stages, _Area.TopDockWidgetArea).hide()
        self._dock("Compare", self.compare, _Area.LeftDockWidgetArea).hide()
        self._dock("Truth", self.truth, _Area.LeftDockWidgetArea).hide()

    def _dock(self, title: str, panel: Panel, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = self.docks[title] = Dock(title, panel, area)
        self.addDockWidget(area, dock)
        return dock

    def _build_centre(self) -> None:
        centre = QWidget()
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in (self.banner, self.canvas, self.transport):
            layout.addWidget(widget, int(widget is self.canvas))
        self.setCentralWidget(centre)

    def _bars(self) -> tuple[QWidget, ...]:
        return self.menuBar(), self.statusBar(), self.transport

    def _show_notice(self, text: str) -> None:
        self.statusBar().showMessage(text, 8000)

    def _remember_source(self) -> None:
        source = self.session.source
        if source and source.kind != "camera" and self.session.address != DEMO:
            self.memory.add_recent(str(Path(self.session.address).absolute()))

    def _refresh(self) -> None:
        is_recording = self.capture.recorder is not None
        self._recording.setVisible(is_recording)
        self.menus.record.setText("Stop recording" if is_recording else "Record…")
        self.menus.play.setText("Pause" if self.session.is_playing else "Play")
        self._refresh_captions()

    def _refresh_captions(self) -> None:
        session, canvas = self.session, self.canvas
        source, player = session.source, session.player
        title = f"{source.title} – JSAL" if source else "JSAL"
        self.setWindowTitle(title.replace("[*]", "[*][*]"))  # Qt's mark for unsaved changes
        read_out = waiting = ""
        if player is None:
            waiting = "Open or drop a video, a picture or a folder"
        elif player.pipeline.busy_for > _SLOW_FRAME:
            waiting = "Working… The first start compiles for this processor, once."
        if self.isFullScreen() and session.is_playing and session.statistics.samples:
            _, rates, latencies = session.statistics.series()
            read_out = f"{rates[-1]:.0f} FPS   {latencies[-10:].mean():.0f} ms"
        if self.isFullScreen() and self.capture.recorder:
            read_out = f"● {read_out}"
        if (read_out, waiting) != (canvas.read_out, canvas.waiting):
            canvas.read_out, canvas.waiting = read_out, waiting
            canvas.update()
