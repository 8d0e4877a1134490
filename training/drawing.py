"""Drawn things: textures, plain shapes and clear containers."""

import cv2
import numpy as np
from numpy.random import Generator

from .augmentation import Size, log_uniform
from .data import Sample

_SPRITE = 96  # the side at which shapes are drawn


def colour(rng: Generator) -> np.ndarray:
    """Any BGR colour, greyish more often than vivid."""
    saturation = rng.random()
    return saturation * rng.uniform(0, 255, 3) + (1 - saturation) * rng.uniform(0, 255)


def smooth_noise(rng: Generator, size: Size, cell: float, channels: int = 1) -> np.ndarray:
    """float32 (height, width, channels) of about unit spread, with blobs `cell` pixels wide."""
    shape = int(size[1] / cell) + 2, int(size[0] / cell) + 2, channels
    noise = cv2.resize(rng.standard_normal(shape, np.float32), size, interpolation=cv2.INTER_CUBIC)
    return noise.reshape(size[1], size[0], channels)


def texture(rng: Generator, size: Size, base: np.ndarray | None = None) -> np.ndarray:
    """One colour, usually with grain and uneven light."""
    image = np.empty((size[1], size[0], 3), np.float32)
    image[:] = colour(rng) if base is None else base
    if rng.random() < 0.75:
        channels = 3 if rng.random() < 0.3 else 1
        image += rng.uniform(2, 24) * smooth_noise(rng, size, log_uniform(rng, 1, 9), channels)
    if rng.random() < 0.5:
        image += rng.uniform(2, 16) * smooth_noise(rng, size, max(size) * rng.uniform(0.3, 1))
    return np.clip(image, 0, 255).astype(np.uint8)


def plain_scene(rng: Generator, size: Size) -> np.ndarray:
    """A wall, floor or road: a texture, sometimes with a horizon or thin lines."""
    width, height = size
    image = texture(rng, size)
    if rng.random() < 0.35:
        horizon = int(height * rng.uniform(0.3, 0.9))
        image[horizon:] = texture(rng, (width, height - horizon))
    for _ in range(rng.integers(1, 5) if rng.random() < 0.3 else 0):
        start = rng.random(2) * size
        end = start + rng.normal(0, 0.3, 2) * size
        cv2.line(
            image,
            start.astype(int).tolist(),
            end.astype(int).tolist(),
            colour(rng).tolist(),
            1,
            cv2.LINE_AA,
        )
    return image


def shape(rng: Generator, unlike: np.ndarray | None = None) -> Sample:
    """A rectangle, ellipse, polygon or blob, in a colour that is far from `unlike`."""
    mask = np.zeros((_SPRITE, _SPRITE), np.uint8)
    width, height = (_SPRITE * np.minimum(rng.uniform(0.4, 1.4, 2), 1)).astype(int)
    kind = rng.random()
    if kind < 0.35:
        mask[:height, :width] = 255
    elif kind < 0.65:
        cv2.ellipse(mask, ((width / 2, height / 2), (width - 1.0, height - 1.0), 0), (255,), -1)
    else:
        corners = int(rng.integers(3, 12))
        angles = (np.arange(corners) + rng.uniform(0, 0.6, corners)) * 2 * np.pi / corners
        radii = rng.uniform(0.55, 1, (corners, 1))
        points = 1 + radii * np.column_stack((np.cos(angles), np.sin(angles)))
        cv2.fillPoly(mask, [(points * (width / 2, height / 2)).astype(np.int32)], (255,))
    base = colour(rng)
    while unlike is not None and np.linalg.norm(base - unlike) < 70:
        base = rng.uniform(0, 255, 3)
    return Sample(texture(rng, (_SPRITE, _SPRITE), base), mask)


def bust(rng: Generator) -> Sample:
    """A cartoon's head and shoulders, like an avatar in a call."""
    image, mask = np.zeros((2 * _SPRITE, 2 * _SPRITE, 3), "u1"), np.zeros((2 * _SPRITE,) * 2, "u1")

    def oval(centre: tuple[float, float], radii: np.ndarray, paint: np.ndarray) -> None:
        ellipse = (np.multiply(centre, len(mask)).tolist(), (2 * len(mask) * radii).tolist(), 0)
        own = cv2.ellipse(np.zeros_like(mask), ellipse, (255,), -1) > 0
        image[own], mask[own] = (
            texture(rng, mask.shape, paint)[own] if own.mean() > 0.15 else paint,
            255,
        )

    skin = np.array((140, 170, 225)) * rng.uniform(0.35, 1.1) if rng.random() < 0.8 else colour(rng)
    face = rng.uniform(0.11, 0.18) * np.array((1, rng.uniform(1, 1.4)))
    oval((0.5, 0.45), face * (0.45, 1), skin)
    oval(
        (0.5, 1),
        np.array((rng.uniform(0.3, 0.5), 0.72 - face[1] * rng.uniform(0.7, 1.2))),
        colour(rng),
    )
    oval(
        (0.5, 0.28 - rng.uniform(0, 0.08)),
        face * rng.uniform(0.8, 1.25),
        colour(rng) * rng.random(),
    )
    oval((0.5, 0.28), face, skin)
    for across in (-0.4, 0.4) if rng.random() < 0.6 else ():
        oval((0.5 + across * face[0], 0.26), face * 0.12, skin / 4)
    for _ in range(rng.integers(3)):
        oval(
            (rng.uniform(0.25, 0.75), rng.uniform(0.6, 0.95)), face * rng.uniform(0.35, 0.55), skin
        )
    return Sample(image, mask)


def container(rng: Generator) -> tuple[Sample, np.ndarray]:
    """A bottle, jar or glass, and its uint8 opacity: clear inside, with a rim and highlights."""
    rows = np.linspace(0, 1, _SPRITE)[:, None]
    body, neck = rng.uniform(0.1, 0.3), rng.uniform(0.3, 1.2)
    shoulder = rng.uniform(0.03, 0.3)
    radius = body * np.interp(rows, (shoulder, shoulder + rng.uniform(0.05, 0.3)), (neck, 1))
    across = np.linspace(-0.5, 0.5, _SPRITE) / radius
    mask = np.abs(across) < 1
    opacity = rng.uniform(0.1, 0.7) + rng.uniform(0.2, 0.7) * np.minimum(across**4, 1)
    image = texture(rng, (_SPRITE, _SPRITE)).astype(np.float32)
    highlight = np.exp(-(((across - rng.uniform(-0.7, 0.7)) / 0.15) ** 2)) * rng.random()
    image += highlight[..., None] * (255 - image)
    opacity += 0.5 * highlight + 0.2 * rng.random() * (rows > rng.uniform(0.2, 0.8))
    label = int(_SPRITE * rng.uniform(0.4, 0.6))
    for band, chance in ((np.s_[: rng.integers(5, 11)], 0.7), (np.s_[label : label + 22], 0.35)):
        if rng.random() < chance:
            image[band], opacity[band] = colour(rng), 1
    alpha = (255 * np.minimum(opacity, 1) * mask).astype(np.uint8)
    return Sample(image.astype(np.uint8), mask.astype(np.uint8) * 255), alpha
