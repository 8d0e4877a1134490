"""Random crops, and the changes that cameras and codecs make to a picture."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from .data import Sample

Size = tuple[int, int]  # (width, height)


def pick[Item](rng: Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def crop(
    rng: Generator, sample: Sample, window: tuple[float, float, float, float], size: Size
) -> Sample:
    """The window (x, y, width, height) at `size`, sometimes mirrored or slightly rotated."""
    x, y, width, height = window
    angle = rng.normal(0, 0.12) if rng.random() < 0.35 else 0.0
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = rotation * [pick(rng, (-1, 1)) * width / size[0], height / size[1]]
    shift = np.array([x + width / 2, y + height / 2]) - 0.5 - linear @ (np.array(size) - 1) / 2
    matrix, flags = np.column_stack((linear, shift)), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    image, mask = (
        cv2.warpAffine(plane, matrix, size, flags=flags, borderMode=cv2.BORDER_REFLECT)
        for plane in sample
    )
    return Sample(image, mask)


def random_crop(rng: Generator, sample: Sample, size: Size, smallest: float = 0.65) -> Sample:
    """A part whose sides are at least `smallest` of the picture's, stretched to `size`."""
    full_height, full_width = sample.mask.shape
    scale = min(rng.uniform(smallest, 1.15), 1)
    # Half of a mismatch in aspect ratio is cropped away, and the other half is stretched.
    mismatch = (size[0] / size[1] * full_height / full_width) ** 0.5 * log_uniform(rng, 0.85, 1.18)
    width, height = scale * full_width * min(mismatch, 1), scale * full_height / max(mismatch, 1)
    x, y = rng.random() * (full_width - width), rng.random() * (full_height - height)
    return crop(rng, sample, (x, y, width, height), size)


def recolour(rng: Generator, image: np.ndarray) -> np.ndarray:
    """Another saturation, white balance, exposure, contrast and gamma."""
    saturation = 0.0 if rng.random() < 0.08 else rng.uniform(0.6, 1.35)
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.114, 0.587, 0.299])
    if saturation:
        mixing *= np.exp(rng.normal(0, 0.06, (3, 1)))
    levels = np.linspace(0, 1, 256) ** log_uniform(rng, 0.7, 1.5)
    black = rng.uniform(0, 0.3) if rng.random() < 0.15 else rng.uniform(-0.04, 0.04)
    white = rng.uniform(0.45, 0.8) if rng.random() < 0.15 else rng.uniform(0.85, 1.2)
    table = np.clip(255 * (black + (white - black) * levels), 0, 255).astype(np.uint8)
    return cv2.LUT(cv2.transform(image, mixing), table)


def add_noise(rng: Generator, image: np.ndarray, sigma: float) -> np.ndarray:
    noise = np.empty(image.shape, np.int16)
    cv2.setRNGSeed(int(rng.integers(2**31)))
    cv2.randn(noise.reshape(len(noise), -1), 0, sigma)  # type: ignore[call-overload]
    return cv2.add(image, noise, dtype=cv2.CV_8U)


def compress(image: np.ndarray, quality: int) -> np.ndarray:
    encoded = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def degrade(rng: Generator, image: np.ndarray) -> np.ndarray:
    """Sometimes blurred, sharpened, noisy or compressed."""
    if (chance := rng.random()) < 0.25:
        blurred = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.5, 1.2))
        image = blurred if chance < 0.13 else cv2.addWeighted(image, 1.8, blurred, -0.8, 0)
    if rng.random() < 0.15:
        image = add_noise(rng, image, rng.uniform(1, 8))
    if rng.random() < 0.12:
        image = compress(image, int(rng.integers(35, 90)))
    return image
