"""The window: drops, latency, responsiveness, idling and start-up."""

import math
import os
import sys
from itertools import pairwise
from statistics import median, quantiles
from time import perf_counter, process_time

from jsal_core import Box
from measuring import alternating, heading, program, row
from stage import open_window, wait

# The real command, ended as soon as its first analysed frame has been painted.
_FIRST_FRAME = """
import os, sys
from jsal_app import cli
from jsal_app.gui import launch

def start_and_watch(start=launch._start_qt):
    application = start()
    from jsal_app.gui.transport import Transport
    Transport._refresh_position = lambda self: self._session.shown and os._exit(0)
    return application

launch._start_qt = start_and_watch
cli.main()
"""
_DRAGGED = {"fusion": "scales", "patch": "eigen_fraction", "pixel": "boundary"}
_IMPORTS = "import os, cv2, av, numba, PySide6.QtWidgets, pyqtgraph; os._exit(0)"


def measure(inputs, seconds=60):
    window = open_window(inputs.folder)
    session, hd = window.session, inputs.video((1920, 1080), 4)
    heading("Playing, with a slider dragged", "Dropped", "Latency, median", "95%", "Frame time")
    for method in ("fusion", "patch", "pixel"):
        session.tune(method=method)
        _play(window, f"1080p, {method}, {seconds} s", hd, seconds)
    session.tune(method="fusion")
    for title, size in (
        ("480p", (854, 480)),
        ("portrait 1080p", (1080, 1920)),
        ("4K", (3840, 2160)),
    ):
        _play(window, title, inputs.video(size, 4), 10)
    window.capture.start_recording(inputs.folder / "take.mp4")
    _play(window, "1080p, recording", hd, 10)
    window.capture.stop_recording()
    for title in ("Stages", "Compare"):
        window.docks[title].show()
    _play(window, "720p, stages and A/B", inputs.video((1280, 720), 4), 20)
    window.reset_layout()

    heading("The window", "Measured")
    _open(session, inputs.video((1920, 1080), 60))
    session.play(False)
    wait(0.5)
    delays = [_delay(session, lambda n=n: session.tune(downscale=n / 100)) for n in range(11, 41)]
    row(
        "Slider to a paused 1080p frame, median / worst",
        f"{median(delays):.0f} / {max(delays):.0f} ms",
    )
    delays = [_delay(session, lambda n=n: session.seek(n), n) for n in range(37, 1400, 71)]
    row("Seek to its 1080p frame, median / worst", f"{median(delays):.0f} / {max(delays):.0f} ms")
    wait(2)
    row("Paused", _processor_share())
    session.play(True)
    window.showMinimized()
    wait(2)
    row("Minimized", _processor_share())
    window.showNormal()
    _open(session, inputs.video((1920, 1080), 8))
    window.exporter.start_export("overlay", inputs.folder / "export.mp4", overwrite=True)
    row("Longest stall during an export, playing", _longest_stall(window.exporter.task))
    window.docks["Truth"].show()
    wait(0.5)
    session.change(truth=dict.fromkeys(range(100), Box(600, 200, 700, 800)))
    window.truth.sweep.start()
    row("Longest stall during a sweep, playing", _longest_stall(window.truth.sweep.task))
    window.reset_layout()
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
    wait(120, lambda: session.shown and session.shown.frame.index > 20)


def _play(window, title, video, seconds):
    session, latencies = window.session, []
    _open(session, video)
    name = _DRAGGED[session.request.settings.method]
    slider, dropped = window.settings.rows[name].slider, session.player.pipeline.dropped
    dropped.clear()

    def note():
        if session.shown.due is not None:
            latencies.append(1000 * (perf_counter() - session.shown.due))

    def drag():
        slider.setValue(round(slider.maximum() * (0.55 + 0.4 * math.sin(3 * perf_counter()))))

    session.frame_ready.connect(note)
    wait(seconds, drag, every=1 / 60)
    session.frame_ready.disconnect(note)
    lost = dropped.total()
    figures = median(latencies), quantiles(latencies, n=20)[-1], 1000 / session.source.rate
    row(title, f"{lost / (lost + len(latencies)):.2%}", *(f"{ms:.1f} ms" for ms in figures))


def _delay(session, act, index=None):
    wait(0.4)
    before, began = session.shown, perf_counter()
    act()
    wait(10, lambda: session.shown is not before and index in (None, session.shown.frame.index))
    return 1000 * (perf_counter() - began)


def _processor_share():
    before = process_time()
    wait(5, every=5)
    return f"{(process_time() - before) / 5:.2%} of a core"


def _longest_stall(task):
    ticks = []
    wait(600, lambda: ticks.append(perf_counter()) or not task.is_running, every=0.005)
    return f"{1000 * max(later - earlier for earlier, later in pairwise(ticks)):.0f} ms"
