"""The library against the plain baseline, OpenCV's methods, and a copy."""

from functools import partial
from itertools import cycle
from statistics import geometric_mean

import baseline
from jsal_core import Locator, Settings, render, saliency
from jsal_core.methods.opencv import PEERS, peer_saliency
from jsal_core.rendering.style import VIEWS
from measuring import alternating, heading, row

TARGET_SIZES = [(400, 300), (640, 480), (1280, 720), (1920, 1080)]
OTHER_SIZES = [(128, 96), (1080, 1920), (3840, 2160), (6000, 4000)]


def measure(inputs):
    sizes = TARGET_SIZES + OTHER_SIZES
    clips = {size: inputs.frames(size, 20 if size[0] < 4000 else 3) for size in sizes}
    heading(
        "ms (times as fast)", "against", *("{}×{}".format(*s) for s in sizes), "mean of first 4"
    )

    def compare(title, against, make_ours, theirs):
        cells, ratios = [], []
        for frames in clips.values():
            works = [_on_each(work, frames) for work in (make_ours(), theirs)]
            alternating(works, 3)
            ours, plain = alternating(works, 4 * len(frames))
            ratios.append(plain / ours)
            cells.append(f"{1000 * ours:.2f} ({plain / ours:.1f}×)")
        row(title, against, *cells, f"{geometric_mean(ratios[: len(TARGET_SIZES)]):.2f}×")

    def still(method):
        return lambda: partial(saliency, settings=Settings(method=method))

    def tracked(method):
        def make():
            locator = Locator(Settings(method=method))
            return lambda picture: locator.update(picture).box

        return make

    compare("`saliency`, pixel", "baseline pixel", still("pixel"), baseline.pixel)
    compare("`saliency`, patch", "baseline patch", still("patch"), baseline.patch)
    compare("`saliency`, fusion", "baseline pixel", still("fusion"), baseline.pixel)
    compare("`Locator`, pixel", "baseline pixel", tracked("pixel"), baseline.pixel)
    compare("`Locator`, patch", "baseline patch", tracked("patch"), baseline.patch)
    compare("`Locator`, fusion", "baseline pixel", tracked("fusion"), baseline.pixel)
    for name, title in PEERS.items():
        if name == "fine":
            clips = {size: frames[:2] for size, frames in clips.items()}
        compare("`saliency`, fusion", title, still("fusion"), partial(peer_saliency, name))

    picture = clips[1920, 1080][0]
    result = Locator().update(picture)
    works = [picture.copy, *(partial(render, picture, result, view) for view in VIEWS)]
    heading("`render` at 1080p", "a copy", *VIEWS)
    alternating(works, 2)
    row("ms", *(f"{1000 * seconds:.1f}" for seconds in alternating(works, 30)))


def _on_each(work, frames):
    there_and_back = cycle(frames + frames[-2:0:-1])  # so that there is no cut
    return lambda: work(next(there_and_back))
