"""The clips that the motion network learns from: filmed ones, and composed ones.

A clip holds only key frames, so its frames stand for moments about a tenth of a second apart.
Its masks show what has moved so far, whether or not it is moving now.
"""

import cv2
import numpy as np
from numpy.random import Generator

from . import actors, drawing, stills
from .actors import Actor
from .augmentation import Size, add_noise, compress, crop, log_uniform, pick, recolour
from .data import Data, Sample
from .nuisances import Bars, Caption, Weather, blend, lamp_gain

Clip = list[Sample]
Videos = list[list[Sample]]


def clip(
    rng: Generator, data: Data, videos: Videos, size: Size, frames: int, filmed_fraction: float
) -> Clip:
    """One training clip, with the flaws of a real camera."""
    bars = Bars.random(rng, size) if rng.random() < 0.12 else None
    inner = bars.size if bars else size
    is_filmed = rng.random() < filmed_fraction
    samples = (
        filmed(rng, videos, inner, frames)
        if is_filmed
        else composed(rng, data, videos, inner, frames)
    )

    colour_seed, is_grey = rng.integers(2**31), rng.random() < 0.08
    exposure = np.exp(np.cumsum(rng.normal(0, 0.03 * rng.random() ** 3, frames)))
    lamp, switched = lamp_gain(rng, inner), rng.integers(frames * 8)
    lamp = lamp if rng.random() < 0.6 else 1 / lamp
    flash = rng.integers(frames * 25)
    caption = Caption.random(rng, size) if rng.random() < 0.12 else None
    noise, quality = log_uniform(rng, 0.3, 3.5), rng.integers(60, 200)
    # The focus hunts a little.
    blurs = (rng.uniform(0.5, 1) + 0.15 * rng.random() * rng.random(frames)) * (rng.random() < 0.35)
    haze = rng.uniform(0.3, 0.7) if rng.random() < 0.08 else 0
    weather, result = Weather(rng, inner, frames), []
    for index, ((image, mask), blur) in enumerate(zip(samples, blurs, strict=True)):
        image = recolour(np.random.default_rng(colour_seed), image)
        image = weather.over(rng, image, index)
        if haze:
            image = cv2.convertScaleAbs(image, alpha=1 - haze, beta=140 * haze)
        if index >= switched:
            image = cv2.multiply(image, lamp, dtype=cv2.CV_8U)
        image = cv2.convertScaleAbs(image, alpha=exposure[index] * (2 if index == flash else 1))
        image = add_noise(rng, cv2.GaussianBlur(image, (5, 5), blur) if blur else image, noise)
        if is_grey:
            image = cv2.merge([image[..., 1]] * 3)
        sample = Sample(compress(image, int(quality)) if quality < 96 else image, mask.copy())
        sample = bars.around(sample, size) if bars else sample
        if caption:
            caption.draw(sample, 3 * index)
        result.append(sample)
    return result


def filmed(rng: Generator, videos: Videos, size: Size, frames: int) -> Clip:
    """A stretch of a training video: cropped, at another speed, and perhaps reversed or paused."""
    video = pick(rng, videos)
    steps = np.full(frames, pick(rng, (1, 1, 1, 2, 3)) * pick(rng, (1, -1)))
    if rng.random() < 0.15:
        start = rng.integers(4, frames)
        steps[start : start + rng.integers(1, 6)] = 0
    last = len(video) - 1
    indices = np.abs((rng.integers(last) + np.cumsum(steps) + last) % (2 * last) - last)
    full = np.array(video[0].mask.shape[::-1])
    window = np.array(size) * (1, log_uniform(rng, 0.85, 1.18))
    window *= min(full / window) * min(rng.uniform(0.55, 1.3), 1)
    x, y, width, height = cv2.boundingRect(video[indices[frames // 2]].mask)
    corner = np.array((x + width / 2, y + height / 2)) - window * rng.uniform(0.2, 0.8, 2)
    corners = corner + np.arange(frames)[:, None] * rng.normal(0, 2, 2) * (rng.random() < 0.4)
    corners, seed = np.clip(corners, 0, full - window), rng.integers(2**31)
    return [
        crop(np.random.default_rng(seed), video[index], (*corner, *window), size)
        for index, corner in zip(indices, corners, strict=True)
    ]


def composed(rng: Generator, data: Data, videos: Videos, size: Size, frames: int) -> Clip:
    """Cut-outs that move before a picture, seen by a fixed or a moving camera."""
    scene, cast = _scene_and_cast(rng, data, videos, size, frames)
    cameras = _camera_path(rng, cast, size, frames)
    for place, actor in enumerate(cast):
        if not actor.poses.any() and rng.random() < 0.7:
            # Parallax: the nearer a still object is, the faster it passes a travelling camera.
            travel = np.array([camera[:, 2] - cameras[frames // 2][:, 2] for camera in cameras])
            actor.centres = actor.centres + travel * rng.uniform(0, 2 if place else 0.8)
    grid = np.indices(size[::-1], np.float32)[::-1].transpose(1, 2, 0).copy()
    # Nearer parts of the scene shift more as the camera moves.
    depth = drawing.smooth_noise(rng, size, size[1] / 2) * np.float32(rng.uniform(0, 0.08))
    depth += (grid[..., 1:] / size[1] - 0.5) * np.float32(rng.uniform(0, 0.6))
    depth *= rng.random() < 0.6
    water = _Water(rng, size) if rng.random() < 0.25 else None
    shadow = np.array([[1, rng.normal(0, 0.8), 0], [0, rng.uniform(-0.4, 0.5), 0]])
    darkness = rng.uniform(0.15, 0.6) / 255

    samples = []
    for frame, camera in enumerate(cameras):
        source = cv2.transform(grid, cv2.invertAffineTransform(camera))
        source -= depth * (camera[:, 2] - cameras[frames // 2][:, 2]).astype(np.float32).clip(
            -60, 60
        )
        if water:
            source += water.ripples(frame)
        image = cv2.remap(scene, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        if water:
            image = water.with_foam(image, frame)
        mask = np.zeros(size[::-1], np.uint8)
        for actor in cast:
            layer = actor.layer(frame, camera, size)
            alpha = layer[..., 3].copy()
            actor.has_moved |= actor.moves_at(frame)
            if actor.casts_shadow and alpha.any():
                foot = sum(cv2.boundingRect(alpha)[1::2])
                shadow[:, 2] = -shadow[0, 1] * foot, (1 - shadow[1, 1]) * foot
                light = 1 - np.float32(darkness) * cv2.blur(
                    cv2.warpAffine(alpha, shadow, size), (5, 5)
                )
                image = cv2.multiply(image, cv2.merge([light] * 3), dtype=cv2.CV_8U)
            blend(image, layer[..., :3], alpha)
            mask = cv2.max(mask, alpha) if actor.has_moved else cv2.subtract(mask, alpha)
        samples.append(Sample(image, mask))
    return samples


def _scene_and_cast(
    rng: Generator, data: Data, videos: Videos, size: Size, frames: int
) -> tuple[np.ndarray, list[Actor]]:
    """The background, and the actors from back to front."""
    kind, middle, cast = rng.random(), (np.array(size) - 1) / 2, []
    travellers = pick(rng, (0, 1, 1, 1, 1, 2, 2, 3, 4, 7))
    if kind < 0.14:  # someone at a webcam
        scene = stills.background(rng, data, size)
        sitter = actors.gesturing(rng, np.dstack(stills.person(rng, data, size)), middle, frames)
        sitter.centres[:, 1] += 3  # so that swaying does not lift them off the bottom edge
        cast = [sitter] + [actors.hand_of(rng, sitter, size)] * (rng.random() < 0.6)
        travellers = 0
    elif kind < 0.36:  # a photograph whose own object moves
        image, mask = (
            stills.photograph(rng, data, size) if kind < 0.32 else stills.person(rng, data, size)
        )
        scene, sprite = _without(rng, data, image, mask), np.dstack((image, mask))
        if rng.random() < 0.4:
            cast = [actors.gesturing(rng, sprite, middle, frames)]
        else:
            cast = [actors.traveller(rng, [sprite], size, frames)]
            cast[0].centres = middle + 0.5 * (cast[0].centres - cast[0].centres[frames // 2])
        travellers = int(rng.random() < 0.15)
    elif kind < 0.66:  # a picture whose own objects do not, and often nothing else does either
        make = pick(rng, (stills.photograph,) * 3 + (stills.pasted_objects, stills.drawn_objects))
        scene, travellers = make(rng, data, size).image, travellers * (rng.random() < 0.65)
    else:
        scene = stills.background(rng, data, size) if kind < 0.9 else drawing.texture(rng, size)

    largest = 1.1 if travellers < 3 else 0.5 if travellers < 5 else 0.25
    for index in range(travellers + pick(rng, (0, 0, 1, 1, 1, 2))):
        side = size[1] * (
            log_uniform(rng, 0.07, largest) if index < travellers else rng.uniform(0.15, 0.9)
        )
        sprites = actors.random_sprites(rng, data, videos, scene, side)
        if index < travellers:
            cast.append(actors.traveller(rng, sprites, size, frames))
            path = cast[-1].centres
        else:
            place = len(cast) if rng.random() < 0.25 else 0
            centre = rng.random(2) * size
            if travellers and rng.random() < 0.7:  # in a traveller's way
                centre = rng.choice(path[frames // 4 :]) + rng.normal(0, side / 4, 2)
            cast.insert(place, actors.standing(sprites[0], np.clip(centre, 0, size), frames))
    if rng.random() < 0.12:
        place = pick(rng, (0, len(cast)))
        cast.insert(place, actors.standing(actors.posts(rng, data, size), middle, frames))
    return scene, cast


def _without(rng: Generator, data: Data, image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The picture with its object painted out: the colours around it, and another's detail."""
    hole = cv2.dilate(mask, np.ones((5, 5), np.uint8))
    size = mask.shape[::-1]
    small, small_hole = (cv2.resize(plane, (24, 16)) for plane in (image, hole))
    filled = cv2.resize(cv2.inpaint(small, small_hole, 2, cv2.INPAINT_TELEA), size)
    other = stills.scenery(rng, data, size)
    detail = cv2.subtract(other, cv2.blur(other, (11, 11)), dtype=cv2.CV_16S)
    scene = image.copy()
    blend(scene, cv2.add(filled, detail, dtype=cv2.CV_8U), hole)
    return scene


def _camera_path(rng: Generator, cast: list[Actor], size: Size, frames: int) -> list[np.ndarray]:
    """For each frame, the 2×3 matrix from the background to the picture."""
    kind, middle = rng.random(), np.array(size) / 2
    shifts, turns, zooms = np.zeros((frames, 2)), np.zeros(frames), np.ones(frames)
    if kind > 0.4:  # a tripod that trembles
        shifts = rng.normal(0, log_uniform(rng, 0.02, 0.2), (frames, 2))
    if kind > 0.55:
        shifts = np.cumsum(rng.normal(0, log_uniform(rng, 0.1, 1.2), (frames, 2)), axis=0)
    if kind > 0.63:
        time = np.arange(frames) - frames / 2
        turns, zooms = time * rng.normal(0, 0.15), np.exp(time * rng.normal(0, 0.006))
        movers = [actor for actor in cast if actor.poses.any()]
        if movers and rng.random() < 0.65:  # the camera follows one
            path = movers[-1].centres
            shifts -= (path - path[frames // 2]) * rng.uniform(0.7, 1.1)
        else:
            shifts += time[:, None] * rng.normal(0, (1, 0.3)) * log_uniform(rng, 0.4, 6)
    cameras = [
        cv2.getRotationMatrix2D(middle, *change) for change in zip(turns, zooms, strict=True)
    ]
    for camera, shift in zip(cameras, shifts, strict=True):
        camera[:, 2] = camera[:, 2] + shift
    return cameras


class _Water:
    """A part of the scene that ripples, drifts and foams, as water, leaves or snow do."""

    def __init__(self, rng: Generator, size: Size) -> None:
        rows = np.linspace(0, 1, size[1], dtype=np.float32)[:, None, None]
        area = 0.2 * drawing.smooth_noise(rng, size, size[1] / 2) + rows - rng.uniform(-0.5, 0.7)
        self._area = np.clip(8 * area[:: pick(rng, (1, 1, -1))], 0, 1)
        cell, stretch = log_uniform(rng, 2, 14), rng.uniform(1, 4)
        narrow = max(2, int(size[0] / stretch)), size[1]
        self._fields = [
            cv2.resize(drawing.smooth_noise(rng, narrow, cell, 3), size) for _ in range(3)
        ]
        self._rate, self._drift = rng.uniform(0.15, 1.2), rng.normal(0, (1.5, 0.7))
        self._ripple, self._foam = rng.uniform(0.2, 2), rng.uniform(0, 30) * (rng.random() < 0.7)

    def ripples(self, frame: int) -> np.ndarray:
        return self._waves(frame)[..., :2] * np.float32(self._ripple)

    def with_foam(self, image: np.ndarray, frame: int) -> np.ndarray:
        foam = np.maximum(self._waves(frame)[..., 2], -0.5) * np.float32(self._foam)
        return cv2.add(image, cv2.merge([foam] * 3), dtype=cv2.CV_8U)

    def _waves(self, frame: int) -> np.ndarray:
        phases = np.cos(self._rate * frame * np.array((1, 1.3, 0.7)) + (0, 2, 4), dtype=np.float32)
        waves = np.tensordot(phases, self._fields, 1)
        shift = np.column_stack((np.eye(2), self._drift * frame))
        return self._area * cv2.warpAffine(
            waves, shift, waves.shape[1::-1], borderMode=cv2.BORDER_REFLECT
        )
