"""Starting and ending the application."""

import gc
import os
import signal
import sys
from typing import TYPE_CHECKING

from jsal_core.box import Box
from jsal_core.errors import JsalError, reason
from jsal_core.settings import Settings

from ..hang_up import on_hang_up

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_NO_WINDOW = "cannot open a window: {}; `jsal run` works without one"


def launch(
    source: str | None,
    settings: Settings,
    fps: float | None,
    resolution: tuple[int, int] | None,
    roi: Box | None,
    live: bool,
    virtual_camera: bool,
) -> None:
    """Show the window until it is closed, or Ctrl-C is pressed."""
    gc.disable()  # collecting while the libraries load would delay the first frame by 0.2 s
    application = _start_qt()
    from PySide6.QtCore import QTimer

    from jsal_core.media.camera import PREFIX, list_cameras
    from jsal_core.media.sources import DEMO

    from .session import Session
    from .window import Window

    session = Session(settings, resolution)
    window = Window(session)
    # Python runs these between its own statements, which the window's timer supplies.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: window.quit_soon())
    on_hang_up(window.quit_soon)
    if source is None:
        source = next(
            (f"{PREFIX}{camera.number}" for camera in list_cameras() if not camera.is_virtual), DEMO
        )
    window.show()
    if virtual_camera:
        window.virtual_camera.toggle()
    session.open(source, fps, roi, live)
    QTimer.singleShot(2000, _collect_from_now_on)
    application.exec()
    window.close()


def _collect_from_now_on() -> None:
    gc.freeze()  # or each full collection would go through the libraries, and drop frames
    gc.enable()


def _start_qt() -> QApplication:
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):
        raise JsalError(_NO_WINDOW.format("there is no display"))
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise JsalError(_NO_WINDOW.format(f"Qt needs a system library ({reason(error)})")) from None
    warnings: list[str] = []

    def explain(kind: QtMsgType, context: object, message: str) -> None:
        warnings.append(message.partition("\n")[0].strip(" ."))
        if kind == QtMsgType.QtFatalMsg:  # Qt aborts as soon as this returns
            print(_NO_WINDOW.format(warnings[0]), file=sys.stderr, flush=True)
            os._exit(1)

    qInstallMessageHandler(explain)
    application = QApplication(["jsal"])
    qInstallMessageHandler(None)
    return application
