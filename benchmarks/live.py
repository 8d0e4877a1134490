"""The window: drops, latency, responsiveness, idling and start-up."""

import math
import os
import sys
from contextlib import nullcontext
from statistics import median, quantiles
from time import perf_counter, process_time
from unittest.mock import patch

import cv2

from jsal_core import Settings
from measuring import alternating, heading, program, row
from qt_helpers import open_window, wait

# The real command, ended as soon as its first analysed frame has been painted.
_FIRST_FRAME = """
import os, sys
from jsal_app import cli
from jsal_app.gui import launch

def start_and_watch(start=launch._start_qt):
    application = start()
    from jsal_app.gui.transport import Transport
    Transport._refresh_position = lambda self: self._session.rendered and os._exit(0)
    return application

launch._start_qt = start_and_watch
cli.main()
"""
_DRAGGED = {"fusion": "threshold", "patch": "eigen_fraction", "pixel": "boundary"}
_IMPORTS = """
import os, sys
sys.modules.update(scipy=None, cffi=None)  # as the command does
import cv2, av, numba, PySide6.QtWidgets, pyqtgraph
os._exit(0)
"""


class _Driver(nullcontext):
    """In place of a virtual camera's driver, with the conversion that pyvirtualcam makes for it."""

    device = "a stand-in"

    def send(self, picture):
        cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)


def measure(inputs, seconds=8):
    window = open_window(inputs.folder)
    session, hd = window.session, inputs.video((1920, 1080), 4)
    heading("Playing, with a slider dragged", "Dropped", "Latency, median", "95%", "Frame time")
    for method, view in [
        *(("fusion", view) for view in ("heat", "blur", "replace")),
        ("patch", "heat"),
        ("pixel", "heat"),
    ]:
        session.change(settings=Settings(method=method))
        session.restyle(view=view)
        _play(window, f"1080p, {method}, {view}", hd, seconds, _DRAGGED[method])
    session.change(settings=Settings())
    session.show_view("blur")
    with patch("jsal_core.export.virtual_camera._opened", _Driver):
        window.virtual_camera.toggle()
        _play(window, "1080p, blur, virtual camera", hd, seconds)
        window.virtual_camera.stop()
    session.show_view("heat")
    _play(window, "4K", inputs.video((3840, 2160), 4), seconds)
    window.capture.start_recording(inputs.folder / "take.mp4")
    _play(window, "1080p, recording", hd, seconds)
    window.capture.stop_recording()
    for title in ("Stages", "Compare"):
        window.panels.docks[title].show()
    _play(window, "720p, stages and A/B", inputs.video((1280, 720), 4), seconds)
    window.panels.reset_layout()
    window.panels.docks["Events"].show()
    _play(window, "1080p, scanning for events", inputs.video((1920, 1080), 400), seconds, None)
    window.panels.reset_layout()
    _play(window, "1080p, fusion, previewing pixel", hd, seconds, "boundary")

    heading("The window", "Measured")
    _open(session, inputs.video((1920, 1080), 32))
    session.play(False)
    wait(0.5)
    slider = window.panels.settings.rows["downscale"].slider
    delays = [_delay(session, lambda n=n: slider.setValue(n)) for n in range(11, 41)]
    row(
        "Slider to a paused 1080p frame, median / worst",
        f"{median(delays):.0f} / {max(delays):.0f} ms",
    )
    session.change(settings=Settings())
    delays = [_delay(session, lambda n=n: session.seek(n), n) for n in range(37, 800, 71)]
    row("Seek to its 1080p frame, median / worst", f"{median(delays):.0f} / {max(delays):.0f} ms")
    back = range(session.rendered.frame.index - 1, 0, -1)[:60]
    delays = sorted(_delay(session, lambda: session.step(-1), index, 0.25) for index in back)
    quick = f"{sum(delay < 50 for delay in delays)} of {len(delays)} under 50 ms"
    row(
        "Step back at 1080p, median / worst",
        f"{median(delays):.0f} / {max(delays):.0f} ms; {quick}",
    )
    delays = []
    for place in ((x, y) for x in (500, 950, 1400) for y in (300, 550, 800)):
        session.change(prompts=())
        delays.append(_delay(session, lambda place=place: session.point(((*place, True),))))
    session.change(prompts=())
    row(
        "A first click to its outline at 1080p, median / worst",
        f"{median(delays):.0f} / {max(delays):.0f} ms",
    )
    wait(2)
    row("Paused", _processor_use())
    window.close()

    os.environ["XDG_CONFIG_HOME"] = str(inputs.folder)
    works = [
        program(sys.executable, "-c", _FIRST_FRAME, "gui", "demo"),
        program(sys.executable, "-c", _IMPORTS),
    ]
    ours, imports = alternating(works, 9)
    row(
        "Launch to first frame, against the imports",
        f"{ours:.2f} s / {imports:.2f} s = {ours / imports:.2f}×",
    )


def _open(session, video):
    session.open(video)
    wait(120, lambda: session.rendered and session.rendered.frame.index > 20)


def _play(window, title, video, seconds, dragged="smoothing"):
    """`dragged` names the slider that is moved meanwhile."""
    session, latencies = window.session, []
    _open(session, video)
    dropped = session.dropped
    dropped.clear()

    def note():
        if session.rendered.due is not None:
            latencies.append(1000 * (perf_counter() - session.rendered.due))

    def drag():
        slider = window.panels.settings.rows[dragged].slider
        slider.setValue(round(slider.maximum() * (0.55 + 0.4 * math.sin(3 * perf_counter()))))

    session.frame_ready.connect(note)
    wait(seconds, drag if dragged else lambda: False, every=1 / 60)
    session.frame_ready.disconnect(note)
    lost = dropped.total()
    figures = median(latencies), quantiles(latencies, n=20)[-1], 1000 / session.source.rate
    row(title, f"{lost / (lost + len(latencies)):.2%}", *(f"{ms:.1f} ms" for ms in figures))


def _delay(session, act, index=None, pause=0.4):
    wait(pause)
    before, began = session.rendered, perf_counter()
    act()
    wait(
        10, lambda: session.rendered is not before and index in (None, session.rendered.frame.index)
    )
    return 1000 * (perf_counter() - began)


def _processor_use():
    before = process_time()
    wait(5, every=5)
    return f"{(process_time() - before) / 5:.2%} of a core"
