"""Short scenes with known masks, staged from still pictures and from labelled videos.

DAVIS has only travelling objects, and nearly always a moving camera. These scenes add what a
webcam sees: a subject who sits and gestures, a visitor who walks in and stops, and nothing at all
but noise and changing light.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Still = tuple[Array, Array]  # a BGR picture and its 8-bit mask
Layer = Array  # float32 BGR times opacity, and opacity
Labelled = tuple[Array, float, Array | None]  # picture, time, 8-bit mask if it is known
Footage = Iterable[Labelled]

_FRAMES = 30


def retold(frames: list[Labelled], random: np.random.Generator) -> Iterator[tuple[float, Footage]]:
    """A labelled video in four ways, each with its weight in a fit."""
    yield 1.0, frames
    end = frames[-1][1]
    yield 0.7, [(p[:, ::-1], end - time, mask[:, ::-1]) for p, time, mask in frames[::-2]]

    # From closer by, with frames dropped at random.
    height, width = frames[0][2].shape
    centre = cv2.moments(np.mean([mask for _, _, mask in frames[::5]], axis=0))
    top = int(np.clip(centre["m01"] / centre["m00"] - 0.35 * height, 0, 0.3 * height))
    left = int(np.clip(centre["m10"] / centre["m00"] - 0.3 * width, 0, 0.4 * width))
    kept = np.s_[top : top + int(0.7 * height), left : left + int(0.6 * width)]
    yield 0.7, [(p[kept], time, mask[kept]) for p, time, mask in frames if random.random() < 0.6]

    # A part of it, after which everything stands still.
    part = frames[random.integers(max(len(frames) - 14, 1)) :][:14]
    (picture, time, mask), noise = part[-1], random.choice([0, 4])
    for step in range(1, 13):
        noisy = picture + random.normal(0, noise, (height, width, 1))
        part.append((noisy.clip(0, 255).astype(np.uint8), time + step / 10, mask))
    yield 0.3, part


def sitter(still: Still, other: Still, random: np.random.Generator) -> Footage:
    """The picture's own object sways or rests, and at times moves a part of itself."""
    picture, mask = _reframed(still, random)
    size = mask.shape[::-1]
    subject, backdrop = _layer(picture, mask), _emptied(picture, mask)
    rows, columns = np.nonzero(mask > 127)
    reach = np.sqrt(rows.size)
    anchor = random.integers(rows.size)
    joint = np.array([columns[anchor], rows[anchor]], float)
    grid = np.dstack(np.meshgrid(*map(np.arange, size))).astype(np.float32)
    spread = reach * random.uniform(0.15, 0.5)
    limb = np.exp(-((grid - joint) ** 2).sum(axis=2, keepdims=True) / spread**2)
    hand = _cut_out(other, reach * random.uniform(0.2, 0.45))
    sway, swing, wave = _wobble(random, 0.3), _wobble(random, 1.0), _wobble(random, 0.8)
    swaying = random.choice([0, 0.5, 1.5, 4, 15])
    gesture = random.choice(["none", "limb", "hand", "elsewhere"], p=[0.15, 0.35, 0.35, 0.15])
    start, length = random.uniform(-0.5, 1), random.uniform(0.6, 3)
    corner = random.choice([0.08, 0.92], 2) * size
    film = _camera(size, random)
    for time in _times(random):
        acted = float(np.clip(time, start, start + length))
        shift = swaying * sway(time) + (gesture == "limb") * 0.5 * spread * limb * swing(acted)
        layers = [cv2.remap(subject, (grid + shift).astype(np.float32), None, 1, borderMode=1)]
        scene = backdrop
        if gesture == "hand":
            layers.append(_placed(hand, joint + 0.3 * reach * wave(acted), size))
        if gesture == "elsewhere":
            scene = _over(scene, _placed(hand, corner + 3 * wave(time), size))
        yield film(scene, layers, time)


def visitor(still: Still, other: Still, random: np.random.Generator) -> Footage:
    """One or two cut-outs travel over another picture, and may stop there or leave it."""
    picture, mask = _reframed(other, random)
    size = mask.shape[::-1]
    backdrop = (picture if random.random() < 0.4 else _emptied(picture, mask)).astype(np.float32)
    camouflaged = random.random() < 0.35
    if camouflaged:  # one pattern all over, so that only motion tells
        backdrop = np.tile(picture[:72, :80], (4, 5, 1))[: size[1], : size[0]].astype(np.float32)
        backdrop += cv2.resize(random.normal(0, 12, (40, 60)), size)[..., None]
    walkers = []
    for source in (still, other)[: random.choice([1, 2], p=[0.75, 0.25])]:
        figure = _cut_out(source, random.uniform(0.15, 0.5) * size[1])
        if camouflaged:
            pattern = np.pad(backdrop[::-1], [(0, side) for side in (*figure.shape[:2], 0)], "wrap")
            figure[..., :3] = pattern[: len(figure), : figure.shape[1]] * figure[..., 3:]
        goal = random.uniform(0.2, 0.8, 2) * size
        heading = random.uniform(0, 2 * np.pi)
        velocity = (
            random.uniform(0.15, 0.8) * size[0] * np.array([np.cos(heading), np.sin(heading)])
        )
        walkers.append((figure, goal, velocity, _wobble(random, 0.3)))
    arrival, stops = random.uniform(0.3, 1.2), random.random() < 0.65
    swaying = random.choice([0, 0.5, 2])
    film = _camera(size, random)
    for time in _times(random):
        ahead = min(time - arrival, 0) if stops else time - arrival
        layers = [
            _placed(figure, goal + velocity * ahead + swaying * sway(time), size)
            for figure, goal, velocity, sway in walkers
        ]
        frame, _, truth = film(backdrop, layers, time)
        # With no visitor in view, whether the backdrop holds an object is not known.
        yield frame, time, truth if truth.mean() > 1 else None


def _times(random: np.random.Generator) -> Array:
    return np.arange(_FRAMES) / random.choice([10, 12, 15, 25, 30])


def _wobble(random: np.random.Generator, hertz: float) -> Callable[[float], Array]:
    """A smooth random path of about unit size, as a function of time."""
    rates = 2 * np.pi * hertz * random.uniform(0.4, 1.6, (2, 2))
    phases = random.uniform(0, 2 * np.pi, (2, 2))
    return lambda time: 0.6 * np.sin(rates * time + phases).sum(axis=0)


def _camera(size: tuple[int, int], random: np.random.Generator) -> Callable[..., Any]:
    """Films layers over a backdrop, with shake, drifting exposure, noise and compression."""
    shake, light = _wobble(random, 0.5), _wobble(random, 0.5)
    shaking, drifting = random.choice([0, 0, 0, 0, 2, 8]), random.choice([0, 0, 0.05, 0.25])
    grain = random.normal(0, random.choice([0, 0, 1, 3, 6]), (size[1] + 64, size[0] + 64, 3))
    grain, quality = grain.astype(np.float32), int(random.choice([60, 80, 95, 100]))

    def film(scene: Array, layers: list[Layer], time: float) -> tuple[Array, float, Array]:
        for layer in layers:
            scene = _over(scene, layer)
        truth = np.max([layer[..., 3] for layer in layers], axis=0)
        move = np.c_[np.eye(2), shaking * shake(time)]
        scene, truth = (cv2.warpAffine(x, move, size, borderMode=2) for x in (scene, truth))
        x, y = random.integers(64, size=2)
        scene = (
            scene * float(1 + drifting * light(time)[0]) + grain[y : y + size[1], x : x + size[0]]
        )
        frame = scene.clip(0, 255).astype(np.uint8)
        packed = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return cv2.imdecode(packed, cv2.IMREAD_COLOR), time, cv2.convertScaleAbs(truth, alpha=255)

    return film


def _reframed(still: Still, random: np.random.Generator) -> Still:
    """The still as a 16:9 or 4:3 frame, half the time cut off through the object's lower part."""
    picture, mask = still
    if random.random() < 0.5:
        left, top, width, height = cv2.boundingRect(mask)
        bottom = max(top + int(0.8 * height), mask.shape[0] // 2)
        room = random.uniform(0.15, 1.5)  # around the object, in its own size
        kept = np.s_[
            max(top - int(room * height / 2), 0) : bottom,
            max(left - int(room * width), 0) : left + width + int(room * width),
        ]
        picture, mask = picture[kept], mask[kept]
    size = (384, 216) if random.random() < 0.6 else (320, 240)
    return cv2.resize(picture, size), cv2.resize(mask, size)


def _emptied(picture: Array, mask: Array) -> Array:
    """The picture with its object painted out by the colours around it."""
    kept = (cv2.dilate(mask, np.ones((3, 3))) < 64).astype(np.float32)[..., None]
    known = np.dstack((picture * kept, kept))
    around = sum(weight * cv2.blur(known, (side, side)) for side, weight in ((15, 1), (151, 0.01)))
    return picture * kept + (1 - kept) * around[..., :3] / (around[..., 3:] + 1e-6)


def _layer(picture: Array, mask: Array) -> Layer:
    opacity = mask[..., None] / np.float32(255)
    return np.dstack((picture * opacity, opacity))


def _cut_out(still: Still, side: float) -> Layer:
    """The still's object, scaled to the area of a square of `side`."""
    x, y, width, height = cv2.boundingRect(still[1])
    layer = _layer(*still)[y : y + height, x : x + width]
    factor = side / np.sqrt(layer[..., 3].sum())
    size = max(round(width * factor), 2), max(round(height * factor), 2)
    return cv2.resize(layer, size, interpolation=cv2.INTER_AREA)


def _placed(layer: Layer, centre: Array, size: tuple[int, int]) -> Layer:
    return cv2.warpAffine(layer, np.c_[np.eye(2), centre - np.array(layer.shape[1::-1]) / 2], size)


def _over(scene: Array, layer: Layer) -> Array:
    return scene * (1 - layer[..., 3:]) + layer[..., :3]
