"""The pictures that the appearance network learns from: photographs, and composed scenes."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from . import drawing
from .augmentation import Size, crop, degrade, log_uniform, pick, random_crop, recolour
from .data import Data, Sample
from .nuisances import Bars, Caption, blend, lamp_gain


def photograph(rng: Generator, data: Data, size: Size) -> Sample:
    return random_crop(rng, pick(rng, data.objects), size, 0.45 if rng.random() < 0.15 else 0.7)


def person(rng: Generator, data: Data, size: Size) -> Sample:
    """Someone in a street, mostly framed as a webcam or a portrait would frame them."""
    sample = pick(rng, data.people)
    _, top, _, tall = cv2.boundingRect(sample.mask)
    head = np.nonzero(sample.mask[top : top + tall // 8 + 1])[1].mean()
    height = tall * (log_uniform(rng, 0.14, 0.45) if rng.random() < 0.85 else rng.uniform(0.5, 1.1))
    width = height * size[0] / size[1] * log_uniform(rng, 0.8, 1.1)
    x, y = head - width * rng.normal(0.5, 0.1), top - height * rng.uniform(-0.04, 0.22)
    return crop(rng, sample, (x, y, width, height), size)


def person_elsewhere(rng: Generator, data: Data, size: Size) -> Sample:
    """The same, with the street replaced."""
    image, mask = person(rng, data, size)
    scene = background(rng, data, size)
    if rng.random() < 0.6:  # as soft as the enlarged person, so that sharpness is no cue
        scene = cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.5, 1.5))
    image = recolour(rng, image)
    if rng.random() < 0.2:  # lit from one side in a dark room, so that parts merge with it
        light = np.minimum(lamp_gain(rng, size) - 0.9, 1) * np.float32(0.8) + np.float32(0.15)
        image = cv2.multiply(image, light, dtype=cv2.CV_8U)
        scene = cv2.convertScaleAbs(scene, alpha=rng.uniform(0.05, 0.4))
    blend(scene, image, mask)
    return Sample(scene, mask)


def portrait(rng: Generator, data: Data, size: Size) -> Sample:
    """A photograph cropped to the head and shoulders of someone in it."""
    sample, (x, y, side) = pick(rng, data.faces)
    full, shape = np.array(sample.mask.shape[::-1]), np.array(size) / np.sqrt(np.prod(size))
    window = shape * side * log_uniform(rng, 1.5, 3.6) * (log_uniform(rng, 0.85, 1.15), 1)
    window = np.minimum(window, full)
    corner = np.array((x, y)) + side / 2 - window * rng.normal((0.5, 0.45), 0.07)
    return crop(rng, sample, (*np.clip(corner, 0, full - window), *window), size)


def portrait_in_clutter(rng: Generator, data: Data, size: Size) -> Sample:
    """A head and shoulders close in front of other things, which are then not the object."""
    image, mask = pick(rng, (portrait, person))(rng, data, size)
    behind = (
        pick(rng, data.objects) if rng.random() < 0.55 else _without_object(pick(rng, data.rooms))
    )
    scene = random_crop(rng, behind, size, 0.3).image
    blend(scene, recolour(rng, image), mask)
    return Sample(scene, mask)


def pasted_objects(rng: Generator, data: Data, size: Size) -> Sample:
    """One to three small objects or whole people, anywhere in a scene."""
    scene = _without_object(background(rng, data, size))
    for _ in range(pick(rng, (1, 1, 1, 2, 3))):
        sprite = pick(rng, data.people if rng.random() < 0.35 else data.cutouts)
        _paste(rng, scene, sprite, sprite.mask, log_uniform(rng, 0.18, 0.75))
    return scene


def drawn_objects(rng: Generator, data: Data, size: Size) -> Sample:
    """Plain shapes that only pop out, and clear containers."""
    is_plain = rng.random() < 0.7
    scene = _without_object(
        drawing.plain_scene(rng, size) if is_plain else scenery(rng, data, size)
    )
    are_containers, around = rng.random() < 0.35, scene.image.mean(axis=(0, 1))
    for _ in range(pick(rng, (1, 1, 2, 2, 3))):
        if are_containers:
            _paste(rng, scene, *drawing.container(rng), rng.uniform(0.25, 0.75))
        else:
            sprite = drawing.shape(rng, around)
            _paste(rng, scene, sprite, sprite.mask, log_uniform(rng, 0.08, 0.55))
    return scene


def empty_scene(rng: Generator, data: Data, size: Size) -> Sample:
    return _without_object(background(rng, data, size))


def background(rng: Generator, data: Data, size: Size) -> np.ndarray:
    """A picture with no object."""
    chance = rng.random()
    if chance < 0.55:
        return random_crop(rng, _without_object(pick(rng, data.rooms)), size, 0.55).image
    return scenery(rng, data, size) if chance < 0.85 else drawing.plain_scene(rng, size)


def scenery(rng: Generator, data: Data, size: Size) -> np.ndarray:
    """A part of a photograph that shows none of its object."""
    while True:
        sample = pick(rng, data.objects)
        full_height, full_width = sample.mask.shape
        width, height = (rng.uniform(0.35, 0.8, 2) * (full_width, full_height)).astype(int)
        x, y = pick(rng, (0, full_width - width)), pick(rng, (0, full_height - height))
        part = np.s_[y : y + height, x : x + width]
        if not sample.mask[part].any():
            return random_crop(rng, Sample(sample.image[part], sample.mask[part]), size, 0.9).image


Mixture = dict[Callable[[Generator, Data, Size], Sample], float]

GENERAL: Mixture = {
    photograph: 0.67,
    person: 0.11,
    person_elsewhere: 0.08,
    pasted_objects: 0.06,
    drawn_objects: 0.025,
    empty_scene: 0.055,
}
# For a short second stage. The street set alone is too uniform for people at a webcam.
PORTRAITS: Mixture = GENERAL | {
    photograph: 0.5,
    person: 0.03,
    person_elsewhere: 0.03,
    portrait: 0.14,
    portrait_in_clutter: 0.16,
}


def still(rng: Generator, data: Data, size: Size, mixture: Mixture) -> Sample:
    """One training picture."""
    make = list(mixture)[rng.choice(len(mixture), p=list(mixture.values()))]
    # Nuisances are commonest where there is little else to look at.
    chance = 0.03 if make in (photograph, person, portrait) else 0.13
    bars = Bars.random(rng, size) if rng.random() < chance else None
    image, mask = make(rng, data, bars.size if bars else size)
    if rng.random() < chance:
        image = cv2.multiply(image, lamp_gain(rng, mask.shape[::-1]), dtype=cv2.CV_8U)
    sample = Sample(recolour(rng, image) if rng.random() < 0.75 else image, mask)
    if bars:
        sample = bars.around(sample, size)
    for _ in range(2):
        if rng.random() < chance:
            Caption.random(rng, size).draw(sample)
    return Sample(degrade(rng, sample.image), sample.mask)


def tight_bgra(sprite: Sample) -> np.ndarray:
    """The object's bounding box, with its mask as alpha."""
    x, y, width, height = cv2.boundingRect(sprite.mask)
    return np.dstack([plane[y : y + height, x : x + width] for plane in sprite])


def _without_object(image: np.ndarray) -> Sample:
    return Sample(image, np.zeros(image.shape[:2], np.uint8))


def _paste(rng: Generator, scene: Sample, sprite: Sample, alpha: np.ndarray, side: float) -> None:
    """Draw `sprite` in place, its longer side being `side` of the scene's shorter one."""
    x, y, width, height = cv2.boundingRect(sprite.mask)
    scale = side * min(scene.mask.shape) / max(width, height)
    size = max(2, int(width * scale)), max(2, int(height * scale))
    step = pick(rng, (-1, 1))
    image, mask, alpha = (
        cv2.resize(p[y : y + height, x : x + width][:, ::step], size, interpolation=cv2.INTER_AREA)
        for p in (*sprite, alpha)
    )
    left = rng.integers(scene.mask.shape[1] - size[0] + 1)
    top = rng.integers(scene.mask.shape[0] - size[1] + 1)
    where = np.s_[top : top + size[1], left : left + size[0]]
    blend(scene.image[where], image, alpha)
    np.maximum(scene.mask[where], mask, out=scene.mask[where])
