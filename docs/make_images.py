"""Redraw the manual's pictures from the demo clip: `xvfb-run python docs/make_images.py`."""

import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from jsal_core import Box, Locator, Reframer, read_frames, render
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
    save_sheet("views.jpg", [render(frame.image, result, v) for v in VIEWS if v != "side"], 3)
    save_sheet("reframe.jpg", crops, 3)


def screenshots():
    with TemporaryDirectory() as folder:
        window = open_window(folder)
        session = window.session
        window.resize(1280, 720)
        session.open("demo")
        wait(120, lambda: session.rendered and session.rendered.frame.index > 350)
        wait(20, lambda: 100 < session.rendered.frame.index < 200)
        window.grab().save(str(IMAGES / "window.png"))
        session.play(False)
        for title in ("Stages", "Compare", "Truth"):
            window.panels.docks[title].show()
        wait(0.5)
        blue, _, red = cv2.split(session.rendered.frame.image.astype(int))
        window.canvas.box_drawn.emit(Box(*cv2.boundingRect(np.uint8(red - blue > 90))))
        session.tune(method="pixel")
        window.panels.truth.errors.setChecked(False)
        window.panels.truth.sweep.start()
        wait(120, lambda: window.panels.truth.sweep.results)
        wait(1)
        window.grab().save(str(IMAGES / "workbench.png"))
        window.close()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    views_and_crops()
    screenshots()
