"""The main window: the picture, with the panels docked around it."""

from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QWidget

from jsal_core.media.address import is_address
from jsal_core.media.sources import DEMO, is_stream

from .actions import Actions
from .banner import Banner
from .canvas import Canvas
from .capture import Capture
from .exporter import Exporter
from .file_menu import FileMenu
from .full_screen import FullScreen
from .icons import icon
from .menus import Menus
from .panels import Panels
from .preferences import Preferences
from .preset_actions import PresetActions
from .session import Session
from .status_line import StatusLine
from .task import TaskBar
from .theme import Theme
from .toolbar import Toolbar
from .transport import Transport
from .virtual_camera import VirtualCamera
from .widgets import column

_SLOW_FRAME = 0.5  # seconds, which only compiling or a huge picture takes


class Window(QMainWindow):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.preferences = session, Preferences()
        self._resumes_when_restored = False
        self.theme = Theme(self, self.preferences.theme())
        self.banner, self.canvas = Banner(), Canvas(session)
        self.capture, self.exporter = (
            Capture(session, self),
            Exporter(session, self, self.preferences),
        )
        self.virtual_camera = VirtualCamera(session)
        self.presets = PresetActions(session, self)
        self.panels = Panels(self, session, self.canvas)
        self.full_screen = FullScreen(self, self.canvas, self.panels)
        self.commands = Actions(self)
        self._build_bars()
        self._ticker = QTimer(self, interval=250)
        self._ticker.timeout.connect(self._refresh_captions)
        self._ticker.start()
        self.setWindowIcon(QIcon(str(files("jsal_assets") / "icon.svg")))
        self.setAcceptDrops(True)

        session.problem.connect(self.banner.show_text)
        session.source_changed.connect(self._remember_source)
        session.request_changed.connect(self.commands.refresh)
        for signal in (
            session.source_changed,
            session.state_changed,
            self.capture.recording_changed,
            self.virtual_camera.switched,
        ):
            signal.connect(self._refresh)
        self.canvas.double_clicked.connect(self.full_screen.toggle)
        self._refresh()
        self.resize(self.screen().availableSize().boundedTo(QSize(1280, 720)))
        geometry, docks = self.preferences.layout()
        self.panels.restore_layout(docks)
        self.restoreGeometry(geometry)
        self.full_screen.leave()
        self.canvas.setFocus()

    def quit_soon(self) -> None:
        """Close from the event loop, whatever dialog is open. Safe in a signal handler."""
        QTimer.singleShot(0, self, self._quit)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.WindowStateChange:
            self.full_screen.follow_window_state()
            self.commands.refresh()
            is_needed = self.capture.recorder or self.virtual_camera.sink
            if self.isMinimized() and self.session.is_playing and not is_needed:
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
        self.preferences.save(
            self.saveGeometry(), self.full_screen.normal_layout(), self.theme.name
        )
        self._ticker.stop()
        self.hide()  # a thread may take a moment to finish its step
        self.capture.stop_recording()
        self.virtual_camera.stop()
        for task in self.findChildren(TaskBar):
            task.stop()
        self.session.close()
        super().closeEvent(event)

    def _quit(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.close()
        QApplication.quit()

    def _build_bars(self) -> None:
        session, actions = self.session, self.commands
        self._files = FileMenu(
            self,
            session,
            actions,
            self.preferences,
            self.capture,
            self.exporter,
            self.virtual_camera,
        )
        menus = Menus(self, session, actions)
        menus.add_playback(self.panels)
        menus.add_view(self.canvas, self.full_screen, self.theme)
        menus.add_tuning(self.presets, self.panels)
        menus.add_panels(self.panels)
        menus.add_help()
        self.toolbar, self.transport = (
            Toolbar(session, actions, self._files),
            Transport(session, actions),
        )
        self.status = StatusLine(session, self.exporter.task)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self.full_screen.attach(
            actions, (self.menuBar(), self.toolbar, self.transport, self.status)
        )
        centre, layout = QWidget(), column(self.banner, self.canvas, self.transport, spacing=0)
        layout.setStretchFactor(self.canvas, 1)
        centre.setLayout(layout)
        self.setCentralWidget(centre)

    def _remember_source(self) -> None:
        source = self.session.source
        if source and is_address(self.session.address):
            self.preferences.add_recent(source.name)  # which has no password
        elif (
            source
            and source.files
            and self.session.address != DEMO
            and not is_stream(self.session.address)
        ):
            self.preferences.add_recent(str(Path(self.session.address).absolute()))

    def _refresh(self) -> None:
        is_recording = self.capture.recorder is not None
        self.status.recording.setVisible(is_recording)
        self.status.sending.setVisible(self.virtual_camera.sink is not None)
        record = (
            ("Stop recording", "stop-circle-fill")
            if is_recording
            else ("Record…", "record-circle-line")
        )
        play = ("Pause", "pause-fill") if self.session.is_playing else ("Play", "play-fill")
        for name, (text, icon_name) in (("Record", record), ("Play", play)):
            self.commands[name].setText(text)
            self.commands[name].setIcon(icon(icon_name))
        self.commands.refresh()
        self._refresh_captions()

    def _refresh_captions(self) -> None:
        session, canvas = self.session, self.canvas
        source = session.source
        title = f"{source.title} – JSAL" if source else "JSAL"
        self.setWindowTitle(title.replace("[*]", "[*][*]"))  # Qt's placeholder for unsaved changes
        self.status.refresh()
        read_out = waiting = ""
        if source is None:
            waiting = "Open or drop a video, a picture or a folder"
        elif session.busy_for > _SLOW_FRAME:
            waiting = "Working… The first start compiles for this processor, once."
        if self.isFullScreen() and session.is_playing and len(session.statistics.samples) > 1:
            rate, latency = session.statistics.series()[1][-1], session.statistics.recent_latency()
            read_out = f"{rate:.0f} FPS   {latency:.0f} ms"
        if self.isFullScreen() and self.capture.recorder:
            read_out = f"● {read_out}"
        if (read_out, waiting) != (canvas.read_out, canvas.waiting):
            canvas.read_out, canvas.waiting = read_out, waiting
            canvas.update()
