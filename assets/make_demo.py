"""Render demo.mp4: `python assets/make_demo.py`.

Balloons over farmland, then a butterfly over leaves. Both scenes have a varied border, so
that each of the thesis's parameters changes the map. The objects are blue, green and white, which
the heat overlay does not use. The barn is there to be clicked on, as fusion does not take it
for an object by itself.
"""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np

from jsal_core.imaging.arrays import Floats, Picture

WIDTH, HEIGHT, RATE, SCENE_SECONDS = 960, 540, 30, 8
MARGIN = 120  # pixels on each side that the camera may pan into

# BGR.
SKY, SUNSET, HAZE, ROCK = (150, 105, 100), (130, 190, 250), (175, 180, 215), (70, 62, 84)
CROPS = (
    (60, 170, 215),
    (50, 120, 105),
    (55, 85, 140),
    (110, 190, 225),
    (40, 85, 60),
    (60, 90, 190),
)
LEAVES = (
    (40, 110, 205),
    (35, 55, 150),
    (60, 170, 215),
    (40, 75, 110),
    (45, 115, 120),
    (95, 150, 190),
)
TEAL_AND_WHITE = ((190, 175, 0), (245, 245, 235), (215, 120, 10), (190, 175, 0))
GREEN_AND_WHITE = ((110, 190, 20), (235, 245, 230))


def noise(rng: np.random.Generator, width: int, height: int, roughness: float) -> Floats:
    """Cloudy noise with zero mean and unit spread."""
    across, down = np.meshgrid(np.fft.rfftfreq(width), np.fft.fftfreq(height))
    spectrum = np.fft.rfft2(rng.normal(size=(height, width)))
    field = np.fft.irfft2(spectrum / (np.hypot(2 * across, down) + 0.006) ** roughness)
    return ((field - field.mean()) / field.std()).astype(np.float32)


def mix(under: Floats, over: object, weight: Floats) -> Floats:
    return under + (np.asarray(over, np.float32) - under) * weight.clip(0, 1)[..., None]


def place(scene: Floats, sprite: Floats, x: float, y: float, scale: float, tilt: float) -> Floats:
    """`scene` under a premultiplied BGRA sprite, whose centre goes to (x, y)."""
    centre = sprite.shape[1] / 2, sprite.shape[0] / 2
    motion = cv2.getRotationMatrix2D(centre, tilt, scale)
    motion[:, 2] += x - centre[0], y - centre[1]
    placed = cv2.warpAffine(cv2.GaussianBlur(sprite, (0, 0), 0.45 / scale), motion, (WIDTH, HEIGHT))
    return scene * (1 - placed[..., 3:]) + placed[..., :3]


def panned(ground: Floats, shift: float) -> Floats:
    return cv2.warpAffine(ground, np.array([[1, 0, shift - MARGIN], [0, 1, 0]]), (WIDTH, HEIGHT))


def farmland(rng: np.random.Generator, width: int, horizon: int) -> Floats:
    """Fields and hedges, drawn from above and then seen in perspective."""
    side = 1600
    seeds = np.ones((side, side), np.uint8)
    seeds[tuple(rng.integers(0, side, (2, 260)))] = 0
    _, fields = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L1, 3)
    colours = rng.choice(np.array(CROPS), fields.max() + 1) * rng.uniform(0.8, 1.1, (261, 1))
    plan = colours[fields].astype(np.float32) + 5 * noise(rng, side, side, 1.1)[..., None]
    hedges = cv2.morphologyEx(fields.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((5, 5))) > 0
    plan = cv2.GaussianBlur(mix(plan, (30, 55, 40), hedges.astype(np.float32)), (0, 0), 1.5)
    corners = np.array([(0, 0), (side, 0), (1080, side), (520, side)], np.float32)
    seen = np.array([(0, horizon), (width, horizon), (width, HEIGHT), (0, HEIGHT)], np.float32)
    view = cv2.getPerspectiveTransform(corners, 2 * seen)
    large = cv2.warpPerspective(plan, view, (2 * width, 2 * HEIGHT), borderMode=cv2.BORDER_REFLECT)
    return cv2.resize(large, (width, HEIGHT), interpolation=cv2.INTER_AREA)


def landscape(rng: np.random.Generator) -> Floats:
    width, horizon = WIDTH + 2 * MARGIN, 335
    rows, columns = np.indices((HEIGHT, width), np.float32)
    glow = np.exp(-(np.hypot((columns - 0.85 * width) / 620, (rows - 230) / 260) ** 2))
    scene = mix(np.full((HEIGHT, width, 3), SKY, np.float32), SUNSET, glow + rows / 900)
    clouds = cv2.resize(noise(rng, width // 2, HEIGHT, 1.7), (width, HEIGHT))
    lit = mix(np.full_like(scene, (150, 150, 215)), (205, 235, 255), glow + 0.3 * clouds - 0.2)
    scene = mix(scene, (105, 80, 95), (-0.6 * clouds - 0.3) * (1 - glow))
    scene = mix(scene, lit, 1.3 * clouds - 0.5)
    for depth, ridge in enumerate((235, 270, 305)):
        crest = ridge + (22 - 4 * depth) * noise(rng, width, 8, 1.7)[0]
        colour = mix(np.full_like(scene, HAZE), ROCK, np.full_like(rows, 0.45 + 0.25 * depth))
        colour = mix(colour, HAZE, (rows - crest) / 260)
        colour += (3 + 2 * depth) * noise(rng, width, HEIGHT, 1.3)[..., None]
        scene = mix(scene, colour, rows - crest)
    fields = mix(farmland(rng, width, horizon), HAZE, 0.55 * np.exp((horizon - rows) / 60))
    return mix(scene, fields, (rows - horizon) / 6)


def balloon(colours: tuple[tuple[int, int, int], ...], turn: float) -> Floats:
    """A sprite, turned by this fraction of a revolution."""
    y, x = np.mgrid[-1:2.2:480j, -1:1:300j].astype(np.float32)
    taper = np.interp(y, (0.55, 1.0, 1.42), (0.835, 0.5, 0.17))
    radius = 0.98 * np.where(y < 0.55, np.sqrt((1 - y**2).clip(1e-6)), taper)
    side = (x / radius).clip(-1, 1)
    gore = (np.arcsin(side) / (2 * np.pi) + turn) * 20
    cloth = np.asarray(colours, np.float32)[np.floor(gore).astype(int) % len(colours)]
    light = 0.66 + 0.2 * side + 0.3 * np.sqrt(1 - side**2) - 0.1 * y
    light *= 0.9 + 0.1 * np.abs(np.sin(np.pi * gore)) ** 0.5
    is_cloth = (abs(x) < radius) & (y < 1.42)
    sprite = np.dstack((cloth * light[..., None], is_cloth)).astype(np.float32)
    for top, bottom in ((126, 134), (142, 145), (158, 155), (174, 166)):
        cv2.line(sprite, (top, 362), (bottom, 392), (70, 55, 30, 1), 3)
    cv2.rectangle(sprite, (131, 390), (169, 426), (130, 90, 20, 1), -1)
    cv2.rectangle(sprite, (129, 388), (171, 394), (90, 55, 15, 1), -1)
    sprite[..., :3] *= sprite[..., 3:]
    return sprite


def barn() -> Floats:
    sprite = np.zeros((240, 400, 4), np.float32)
    for colour, corners in (
        ((40, 45, 125), ((10, 115), (95, 30), (180, 115), (180, 230), (10, 222))),
        ((55, 70, 185), ((180, 115), (385, 108), (385, 208), (180, 230))),
        ((95, 85, 90), ((90, 22), (310, 26), (396, 112), (178, 122))),
        ((30, 30, 60), ((60, 140), (130, 141), (130, 227), (60, 224))),
        *(
            ((200, 220, 235), ((x, 145), (x + 26, 144), (x + 26, 174), (x, 176)))
            for x in (215, 270, 325)
        ),
    ):
        cv2.fillPoly(sprite, [np.array(corners)], (*colour, 1))
    for line in (((4, 121), (92, 25), (178, 122)), ((60, 224), (60, 140), (130, 141), (130, 227))):
        cv2.polylines(sprite, [np.array(line)], False, (190, 200, 215, 1), 6)
    sprite[..., :3] = 0.7 * sprite[..., :3] + np.float32((21, 32, 38)) * sprite[..., 3:]  # haze
    return sprite


def balloon_scene() -> Iterator[Floats]:
    ground, building = landscape(np.random.default_rng(4)), barn()
    for t in np.linspace(0, 1, RATE * SCENE_SECONDS):
        shift = 90 * np.cos(np.pi * t)
        scene = place(panned(ground, shift), building, 150 + shift, 480, 0.22, 0)
        far = 185 + 70 * t, 185 - 40 * t
        scene = place(scene, balloon(GREEN_AND_WHITE, -0.2 * t), *far, 0.36, 2 * np.sin(9 * t))
        near = 480 + 170 * np.sin(2.4 * t), 295 - 20 * np.sin(5 * t)
        yield place(scene, balloon(TEAL_AND_WHITE, 0.25 * t), *near, 0.92, 3 * np.sin(6 * t))


def forest_floor(rng: np.random.Generator) -> Floats:
    """Fallen leaves in dappled light, drawn at twice the size."""
    width, height = 2 * (WIDTH + 2 * MARGIN), 2 * HEIGHT
    ground = np.full((height, width, 3), (25, 35, 50), np.uint8)
    along = np.linspace(0, 1, 24)
    half = (2 * along - 1) + 0.5j * np.sin(np.pi * along**0.8)
    for _ in range(1500):
        centre = complex(rng.uniform(0, width), rng.uniform(0, height))
        axis = rng.uniform(55, 105) * np.exp(2j * np.pi * rng.random())
        colour = rng.choice(np.array(LEAVES)) * rng.uniform(0.65, 1.1)

        def points(shape: Floats, at: complex = centre, axis: complex = axis) -> list[Floats]:
            return [(at + axis * shape).view(float).reshape(-1, 2).astype(np.int32)]

        whole = np.concatenate((half, half.conj()[::-1]))
        cv2.fillPoly(ground, points(1.04 * whole, centre + 5 + 6j), (0.4 * colour).tolist())
        cv2.fillPoly(ground, points(whole), colour.tolist())
        cv2.fillPoly(ground, points(half), (0.88 * colour).tolist())
        for start in (-0.7, -0.35, 0, 0.3):
            vein = np.array([start + 0.3 + 0.3j, start, start + 0.3 - 0.3j])
            cv2.polylines(ground, points(vein), False, (0.75 * colour).tolist(), 2)
    small = cv2.resize(ground, (width // 2, HEIGHT), interpolation=cv2.INTER_AREA)
    light = 0.9 + 0.2 * np.tanh(noise(rng, width // 2, HEIGHT, 2.4))
    return cv2.GaussianBlur(small * light[..., None], (0, 0), 1.0)


def with_brook(rng: np.random.Generator, ground: Floats) -> Floats:
    """Water across two corners, so that the border has some of the butterfly's colour."""
    width = ground.shape[1]
    rows, columns = np.indices((HEIGHT, width), np.float32)
    bank = abs(rows - HEIGHT / 2 - 0.55 * (columns - width / 2)) - 370
    bank += 14 * noise(rng, width, HEIGHT, 2.0)
    ripples = cv2.resize(noise(rng, width // 3, HEIGHT, 1.5), (width, HEIGHT))
    water = mix(np.full_like(ground, (135, 105, 50)), (215, 180, 120), 0.3 + 0.25 * ripples)
    sand = mix(np.full_like(ground, (120, 160, 185)), (70, 95, 120), bank / 45 + 0.15 * ripples)
    return mix(mix(ground, sand, bank / 6), water, (bank - 25) / 22)


def butterfly(spread: float) -> Floats:
    """A sprite with its head up. `spread` is 1 when the wings lie flat."""
    y, x = np.mgrid[-1:1:440j, -1:1:440j].astype(np.float32)
    across = abs(x) / spread
    angle, reach = np.degrees(np.arctan2(-y, across)), np.hypot(across, y)
    sprite = np.zeros((440, 440, 4), np.float32)
    hind = (-88, -75, -58, -40, -20, 0, 10), (0.2, 0.58, 0.76, 0.76, 0.68, 0.58, 0)
    fore = (-10, -4, 10, 25, 36, 46, 60, 75), (0, 0.68, 0.8, 1.0, 1.1, 0.98, 0.55, 0)
    for angles, radii in (hind, fore):
        outline = np.mean([np.interp(angle + d, angles, radii, 0, 0) for d in range(-4, 5)], axis=0)
        out = reach / (outline + 1e-6)
        wing = mix(np.full((440, 440, 3), (255, 235, 90), np.float32), (235, 120, 10), 1.2 * out)
        wing *= (1 - 0.3 * np.cos(np.radians(14 * angle)) ** 30)[..., None]
        wing = mix(wing, (110, 50, 15), 14 * (out - 0.8))
        spots = np.hypot((out - 0.91) / 0.04, np.sin(np.radians(14 * angle) + 1.57) / 0.45)
        wing = mix(wing, (250, 245, 235), 4 * (1 - spots)) * (0.6 + 0.4 * spread)
        sprite[out < 1] = np.dstack((wing, np.ones_like(out)))[out < 1]
    body = (80, 45, 20, 1)
    cv2.ellipse(sprite, (220, 235), (11, 78), 0, 0, 360, body, -1)
    cv2.circle(sprite, (220, 155), 13, body, -1)
    for tip in (190, 250):
        cv2.line(sprite, (220, 155), (tip, 85), body, 3)
    return sprite


def butterfly_scene() -> Iterator[Floats]:
    rng = np.random.default_rng(7)
    ground = with_brook(rng, forest_floor(rng))
    for t in np.linspace(0, 1, RATE * SCENE_SECONDS):
        sprite = butterfly(0.88 + 0.12 * np.cos(50 * t))
        x, y = 480 - 130 * np.cos(4.5 * t), 285 + 25 * np.sin(7 * t)
        tilt, shadow = -35 * np.sin(4.5 * t), sprite * np.array((0, 0, 0, 0.35), np.float32)
        scene = panned(ground, -60 * np.cos(np.pi * t))
        scene = place(scene, cv2.GaussianBlur(shadow, (0, 0), 9), x + 14, y + 20, 1.0, tilt)
        yield place(scene, sprite, x, y, 1.02, tilt)


def frames() -> Iterator[Picture]:
    for scene in chain(balloon_scene(), butterfly_scene()):
        yield scene.clip(0, 255).astype(np.uint8)


def main() -> None:
    with av.open(Path(__file__).with_name("demo.mp4"), "w") as file:
        stream = file.add_stream("libx264", RATE, {"preset": "slow", "crf": "25", "g": "80"})
        stream.codec_context.width, stream.codec_context.height = WIDTH, HEIGHT
        for picture in frames():
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        file.mux(stream.encode())


if __name__ == "__main__":
    main()
