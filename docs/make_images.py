"""Redraw the manual's pictures from the demo clip: `xvfb-run python docs/make_images.py`."""

import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from jsal_core import Locator, Reframer, read_frames, render
from jsal_core.rendering.style import VIEWS, parse_aspect

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from qt_helpers import open_window, wait

IMAGES = Path(__file__).with_name("images")


def save_sheet(name, pictures, columns):
    tiles = [cv2.resize(picture, (400, 225), interpolation=cv2.INTER_AREA) for picture in pictures]
    tiles = [np.pad(tile, ((2, 2), (2, 2), (0, 0)), constant_values=255) for tile in tiles]
    rows = [np.hstack(tiles[start : start + columns]) for start in range(0, len(tiles), columns)]
    cv2.imwrite(str(IMAGES / name), np.vstack(rows), [cv2.IMWRITE_JPEG_QUALITY, 85])


def views_and_crops():
    locator, reframer, crops = Locator(), Reframer(parse_aspect("9:16")), []
    for frame in islice(read_frames("demo"), 141):
        result = locator.update(frame.image, frame.time)
        x, _, width, _ = reframer.update(result, frame.time)
        if frame.index % 60 == 20:
            crops.append(frame.image // 3)
            crops[-1][:, x : x + width] = frame.image[:, x : x + width]
    save_sheet(
        "views.jpg",
        [render(frame.image, result, v) for v in VIEWS if v not in ("side", "original")],
        3,
    )
    save_sheet("reframe.jpg", crops, 3)


def write_masks(folder):
    """A few frames of the clip, with fusion's masks standing in for true ones."""
    for name in ("frames", "masks"):
        (folder / name).mkdir()
    for frame in islice(read_frames("demo"), 0, None, 24):
        cv2.imwrite(str(folder / f"frames/{frame.index:03d}.jpg"), frame.image)
        mask = Locator().update(frame.image).mask
        cv2.imwrite(str(folder / f"masks/{frame.index:03d}.png"), mask * np.uint8(255))


def screenshots(folder):
    window = open_window(folder)
    session, panels = window.session, window.panels

    def save(name, theme):
        window.theme.choose(theme)
        wait(1.5)
        window.grab().save(str(IMAGES / name))

    window.resize(1280, 720)
    session.open("demo")
    wait(120, lambda: session.rendered and session.rendered.frame.index > 450)
    wait(20, lambda: 60 < session.rendered.frame.index < 100)
    window.grab().save(str(IMAGES / "window.png"))
    session.seek(330)
    panels.use("Compare", lambda: session.choose_method("pixel"))
    save("compare.png", "dark")
    panels.reset_layout()
    write_masks(folder)
    session.choose_method("patch")
    session.open(folder / "frames")
    panels.use("Truth", lambda: panels.truth.open_masks(folder / "masks"))
    wait(60, lambda: panels.truth.whole_set.scores)
    panels.truth.start_sweep()
    wait(60, lambda: panels.truth.sweep.results)
    session.seek(13)
    save("truth.png", "light")
    window.close()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    views_and_crops()
    with TemporaryDirectory() as temporary:
        screenshots(Path(temporary))
