"""The library against the plain baseline."""

from functools import partial

import baseline
from jsal_core import Locator, Settings, load_preset, saliency
from measuring import alternating, heading, row

SIZES = [(400, 300), (640, 480), (1280, 720), (1920, 1080)]


def measure(inputs):
    clips = [inputs.frames(size, 75) for size in SIZES]
    heading("ms a frame (times as fast)", "against", *("{}×{}".format(*size) for size in SIZES))

    def compare(title, against, ours, theirs, count):
        """Whole passes are timed, because fusion's key frames cost more than its other frames."""
        cells = []
        for frames in (clip[:count] for clip in clips):
            took, plain = alternating([partial(work, frames) for work in (ours, theirs)], 3)
            cells.append(f"{1000 * took / len(frames):.1f} ({plain / took:.2f}×)")
        row(title, against, *cells)

    for method in ("pixel", "patch", "fusion"):
        ours = _each(partial(saliency, settings=Settings(method=method)))
        plain = "patch" if method == "patch" else "pixel"
        compare(
            f"`saliency`, {method}", f"baseline {plain}", ours, _each(getattr(baseline, plain)), 20
        )
    for title, preset in (("fusion", ""), ("`fast`", "fast"), ("`best`", "best")):
        ours = partial(_track, load_preset(preset) if preset else Settings(), inputs.rate)
        compare(f"`Locator`, {title}", "baseline pixel", ours, _each(baseline.pixel), None)


def _each(work):
    return lambda frames: [work(frame).shape for frame in frames]


def _track(settings, rate, frames):
    locator = Locator(settings)
    return [locator.update(frame, index / rate).box for index, frame in enumerate(frames)]
