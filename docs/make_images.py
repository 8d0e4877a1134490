"""Redraw the manual's pictures from the demo clip: `xvfb-run python docs/make_images.py`."""

import subprocess
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from jsal_core import Locator, Reframer, Settings, read_frames, render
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


def stages():
    """Each of the thesis's methods in a row, from the picture to its map."""
    picture, tiles = next(islice(read_frames("demo"), 300, None)).image, []
    for method, titles in (
        ("pixel", ("Shrunk input", "Colour distance", "Upsampled")),
        ("patch", ("Border patches", "Patch residual", "Upsampled to 64")),
    ):
        found = Locator(Settings(method=method), keep_stages=True).update(picture).stages
        for title in (*titles, "Final map"):
            tile = cv2.resize(found[title], (400, 225), interpolation=cv2.INTER_NEAREST)
            if tile.ndim == 2:
                tile = cv2.merge(
                    [cv2.normalize(tile, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)] * 3
                )
            tile = np.pad(tile, ((34, 0), (0, 0), (0, 0)), constant_values=255)
            tiles.append(cv2.putText(tile, f"{method}: {title}", (4, 25), 0, 0.75, (0, 0, 0), 1))
    save_sheet("stages.jpg", tiles, 4)


def contact_sheet(folder):
    rows = (
        "--sweep=method=patch,pixel",
        *(f"--baseline={name}" for name in ("amc", "rcs", "ft", "sr")),
    )
    words = folder / "frames", folder / "masks", *rows, "--sheet", folder / "sheet.png"
    subprocess.run([sys.executable, "-m", "jsal_app", "eval", *words], check=True)
    cv2.imwrite(str(IMAGES / "sheet.jpg"), cv2.imread(str(folder / "sheet.png")))


def animation(window):
    """The demo clip plays, and a click picks the barn."""
    session, frames = window.session, []
    session.play(False)
    for index in range(0, 120, 5):
        session.seek(index)
        wait(20, lambda index=index: session.rendered.frame.index == index)
        if index == 45:
            session.point(((225, 480, True),))
        wait(0.3)
        wait(20, lambda: not session.rendered.analysed.is_waiting)
        frames.append(Image.fromqpixmap(window.grab()).resize((960, 540), Image.Resampling.LANCZOS))
        if index == 45:
            window.canvas.grab().scaledToWidth(640, Qt.SmoothTransformation).save(
                str(IMAGES / "following.png")
            )
    session.change(prompts=())
    durations = [900 if place == 9 else 170 for place in range(len(frames))]
    frames[0].save(IMAGES / "window.webp", append_images=frames[1:], duration=durations, quality=70)


def save_dialog():
    dialog = QApplication.activeModalWidget()
    dialog.folder.setText("Videos")
    dialog.grab().save(str(IMAGES / "export.png"))
    dialog.reject()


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
    wait(120, lambda: session.rendered and session.rendered.frame.index > 290)
    animation(window)
    QTimer.singleShot(500, save_dialog)
    window.exporter.ask_to_export()
    session.play(True)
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
    stages()
    with TemporaryDirectory() as temporary:
        screenshots(Path(temporary))
        contact_sheet(Path(temporary))
