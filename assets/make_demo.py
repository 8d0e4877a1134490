"""Render demo.mp4, a seamless loop of two balloons over hills: `python assets/make_demo.py`."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np

from jsal_core.imaging.arrays import Floats, Picture

WIDTH, HEIGHT, RATE, SECONDS = 960, 540, 30, 12
SKY_TOP, HAZE, FOREST = (205, 140, 85), (228, 216, 205), (62, 78, 48)
RED_AND_GOLD = ((40, 45, 215), (40, 190, 250), (30, 110, 240), (40, 190, 250))
PLUM_AND_CREAM = ((130, 40, 140), (190, 225, 250))


def clouds(rng: np.random.Generator, width: int, height: int, roughness: float) -> Floats:
    """Noise with zero mean and unit spread that repeats across its width."""
    across, down = np.meshgrid(np.fft.rfftfreq(width), np.fft.fftfreq(height))
    spectrum = np.fft.rfft2(rng.normal(size=(height, width)))
    field = np.fft.irfft2(spectrum / (np.hypot(2 * across, down) + 0.006) ** roughness)
    return ((field - field.mean()) / field.std()).astype(np.float32)


def mix(under: Floats, over: object, weight: Floats) -> Floats:
    return under + (np.asarray(over, np.float32) - under) * weight.clip(0, 1)[..., None]


def landscape(rng: np.random.Generator) -> list[tuple[Floats, float]]:
    """BGRA layers from far to near, each with how far it sways as the camera does."""
    width = WIDTH + 400
    rows = np.arange(HEIGHT, dtype=np.float32)[:, None] + np.zeros(width, np.float32)
    sky = mix(np.full((HEIGHT, width, 3), SKY_TOP, np.float32), HAZE, rows / 400)
    sky = mix(sky, (245, 240, 238), 0.22 * clouds(rng, width, HEIGHT, 1.9) + 0.08)
    layers = [(np.dstack((sky, np.ones_like(rows))), 70.0)]
    for depth, ridge in enumerate((290, 335, 385, 440, 495)):
        crest = ridge + 21 * clouds(rng, width, 8, 1.7)[0]
        colour = mix(np.full_like(sky, HAZE), FOREST, np.full_like(rows, 0.24 + 0.17 * depth))
        colour = mix(colour, HAZE, (rows - crest) / 330)
        colour += (1.5 + depth) * clouds(rng, width, HEIGHT, 1.2)[..., None]
        layers.append((np.dstack((colour, (rows - crest).clip(0, 1))), 80.0 + 7 * depth))
    return layers


def balloon(colours: tuple[tuple[int, int, int], ...], turn: float) -> Floats:
    """A BGRA sprite, 300 wide and 480 high, turned by this fraction of a revolution."""
    y, x = np.mgrid[-1:2.2:480j, -1:1:300j].astype(np.float32)
    taper = np.interp(y, (0.55, 1.0, 1.42), (0.835, 0.5, 0.17))
    radius = 0.98 * np.where(y < 0.55, np.sqrt((1 - y**2).clip(1e-6)), taper)
    side = (x / radius).clip(-1, 1)
    gore = (np.arcsin(side) / (2 * np.pi) + turn) * 20
    cloth = np.asarray(colours, np.float32)[np.floor(gore).astype(int) % len(colours)]
    light = 0.62 - 0.22 * side + 0.3 * np.sqrt(1 - side**2) - 0.1 * y
    light *= 0.9 + 0.1 * np.abs(np.sin(np.pi * gore)) ** 0.5
    sprite = np.dstack((cloth * light[..., None], (abs(x) < radius) & (y < 1.42))).astype(
        np.float32
    )
    for top, bottom in ((126, 134), (142, 145), (158, 155), (174, 166)):
        cv2.line(sprite, (top, 362), (bottom, 402), (35, 45, 60, 1), 2)
    cv2.rectangle(sprite, (131, 400), (169, 436), (35, 75, 120, 1), -1)
    cv2.rectangle(sprite, (129, 398), (171, 404), (25, 45, 75, 1), -1)
    sprite[..., :3] *= sprite[..., 3:]
    return sprite


def place(scene: Floats, sprite: Floats, x: float, y: float, scale: float, tilt: float) -> Floats:
    motion = cv2.getRotationMatrix2D((150, 150), tilt, scale)
    motion[:, 2] += x - 150, y - 150
    placed = cv2.warpAffine(cv2.GaussianBlur(sprite, (0, 0), 0.45 / scale), motion, (WIDTH, HEIGHT))
    return scene * (1 - placed[..., 3:]) + placed[..., :3]


def frames() -> Iterator[Picture]:
    layers = landscape(np.random.default_rng(4))
    for phase in np.linspace(0, 2 * np.pi, RATE * SECONDS, endpoint=False):
        scene = np.zeros((HEIGHT, WIDTH, 3), np.float32)
        for layer, sway in layers:
            shift = np.array([[1, 0, -200 - sway * np.sin(phase)], [0, 1, 0]])
            seen = cv2.warpAffine(layer.astype(np.float32), shift, (WIDTH, HEIGHT))
            scene = mix(scene, seen[..., :3], seen[..., 3])
        turn = phase / (2 * np.pi)
        far = 480 - 300 * np.cos(phase + 0.5), 105 + 25 * np.sin(phase)
        scene = place(
            scene, balloon(PLUM_AND_CREAM, -0.3 * turn), *far, 0.27, 2 * np.sin(3 * phase)
        )
        near = 480 + 230 * np.cos(phase + 0.5), 265 + 35 * np.sin(2 * phase)
        scale = 0.62 + 0.06 * np.sin(phase)
        scene = place(scene, balloon(RED_AND_GOLD, 0.4 * turn), *near, scale, 3 * np.sin(2 * phase))
        yield scene.clip(0, 255).astype(np.uint8)


def main() -> None:
    with av.open(Path(__file__).with_name("demo.mp4"), "w") as file:
        stream = file.add_stream("libx264", RATE, {"preset": "veryslow", "crf": "23", "g": "90"})
        stream.codec_context.width, stream.codec_context.height = WIDTH, HEIGHT
        for picture in frames():
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        file.mux(stream.encode())


if __name__ == "__main__":
    main()
