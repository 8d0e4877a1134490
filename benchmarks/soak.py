"""Work the window with seeded random actions, and fail on an error, a hang or a leak."""

import argparse
import faulthandler
import gc
import random
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil

from inputs import Inputs
from jsal_app.cli.process import tune_process
from jsal_app.gui.theme import THEMES
from jsal_app.playback.player import Span
from jsal_core import Box, Settings
from jsal_core.rendering.style import ASPECTS, VIEWS, parse_aspect
from jsal_core.settings import METHODS
from qt_helpers import open_window, wait

_HANG = 120  # seconds; long enough to compile
_MEMORY_GROWTH = 1.1
_LATENCY_GROWTH = 1.5


def actions(window, rng, sources, folder):
    session = window.session

    def slide():
        # The longest side is left alone: at its top it makes a frame slow, as it is meant to.
        slider = rng.choice(
            [r for n, r in window.panels.settings.rows.items() if n not in ("max_side", "seed")]
        ).slider
        slider.setValue(rng.randint(slider.minimum(), slider.maximum()))

    def click():
        if session.rendered:
            x, y = map(rng.randrange, session.rendered.result.size)
            session.point(((x, y, rng.random() < 0.7),))

    def record():
        if window.capture.recorder:
            window.capture.stop_recording()
        else:
            window.capture.start_recording(folder / "take.mp4")

    return [
        slide,
        slide,
        record,
        lambda: session.tune(method=rng.choice(METHODS)),
        lambda: session.restyle(view=rng.choice(list(VIEWS)), mirror=rng.random() < 0.3),
        lambda: session.change(aspect=rng.choice([None, None, parse_aspect(rng.choice(ASPECTS))])),
        lambda: session.seek(rng.randrange(session.frame_count + 1)),
        lambda: session.step(rng.choice((-1, 1))),
        lambda: session.play(rng.random() < 0.8),
        lambda: session.open(rng.choice(sources)),
        session.follow_next,
        click,
        click,
        lambda: rng.choice((session.undo_click, lambda: session.change(prompts=())))(),
        lambda: rng.choice((session.mark_in, session.mark_out, lambda: session.set_span(Span())))(),
        lambda: session.change(roi=rng.choice([None, Box(*rng.sample(range(1, 280), 4))])),
        lambda: window.panels.events.jump(rng.choice((-1, 1))),
        lambda: window.theme.choose(rng.choice(THEMES)),
        lambda: window.resize(rng.randint(700, 1280), rng.randint(500, 720)),
        lambda: window.canvas.zoom_by(rng.choice((0.3, 2))),
        lambda: rng.choice(list(window.panels.docks.values())).toggleViewAction().trigger(),
        lambda: window.panels.compare.b_side.setCurrentIndex(rng.randrange(2)),
    ]


def resource_use(window, clip, seconds):
    """Back in the first state: megabytes, threads, descriptors and median latency in ms."""
    session, process = window.session, psutil.Process()
    window.capture.stop_recording()
    window.panels.reset_layout()
    window.resize(1280, 720)
    session.change(settings=Settings(), aspect=None)
    session.restyle(view="heat")
    session.open(clip)
    if not wait(_HANG, lambda: len(session.statistics.samples) > 10):
        sys.exit("the window has stopped playing")
    wait(seconds, every=seconds)
    latency = 1000 * median(sample.latency for sample in session.statistics.samples)
    session.close()
    gc.collect()
    wait(0.2)
    handles = process.num_handles() if sys.platform == "win32" else process.num_fds()
    return process.memory_info().rss / 1e6, process.num_threads(), handles, latency


def soak(minutes, seed, clip, folder):
    inputs, rng, failures = Inputs(folder, clip, None), random.Random(seed), []
    main_clip = inputs.video((1280, 720), 4)
    sources = [main_clip, main_clip, "demo", inputs.video((360, 640), 4), inputs.pictures(5)]
    window = open_window(folder)
    sys.excepthook = lambda *error: (failures.append(repr(error[1])), sys.__excepthook__(*error))
    window.session.problem.connect(lambda text: text and failures.append(text))
    choices, readings = actions(window, rng, sources, folder), []
    for _ in range(6):  # the first stretch is the warm-up
        window.session.open(main_clip)
        end = perf_counter() + 10 * minutes
        while perf_counter() < end:
            faulthandler.dump_traceback_later(_HANG, exit=True)
            rng.choice(choices)()
            wait(rng.choice((0.002, 0.02, 0.1, 0.4)), every=1)
        readings.append(resource_use(window, main_clip, min(minutes, 5)))
        print(
            "{:.0f} MB, {} threads, {} descriptors, latency {:.1f} ms".format(*readings[-1]),
            flush=True,
        )
    window.close()
    faulthandler.cancel_dump_traceback_later()
    megabytes, threads, descriptors, latencies = zip(*readings, strict=True)
    # Qt's own pool of threads comes and goes, so a leak is what never goes.
    counts = {"threads": threads, "descriptors": descriptors}
    checks = {name: min(count[3:]) <= max(count[:3]) for name, count in counts.items()}
    if minutes >= 10:  # a short run is all warm-up, and a busy machine's latency means nothing
        checks["memory"] = min(megabytes[-2:]) <= _MEMORY_GROWTH * max(megabytes[:2])
        checks["latency"] = latencies[-1] <= _LATENCY_GROWTH * latencies[0]
    return failures + [f"{name} grew" for name, holds in checks.items() if not holds]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--clip", default="demo", help="footage to make the inputs from")
    arguments = parser.parse_args()
    tune_process()
    with TemporaryDirectory() as folder:
        failures = soak(arguments.minutes, arguments.seed, arguments.clip, Path(folder))
    sys.exit("\n".join(failures) or 0)


if __name__ == "__main__":
    main()
