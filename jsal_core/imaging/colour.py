"""Colour spaces for tiny pictures, where OpenCV's float conversions would be most of the time."""

import numpy as np

from ..runtime.kernels import kernel
from .arrays import Floats, Picture

f32 = np.float32

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_LINEAR = _LINEAR.astype(f32)


def to_lab(picture: Picture) -> Floats:
    """CIELAB (D65) of a contiguous sRGB picture, as planes: (3, height, width), L in 0..100."""
    lab = np.empty((3, *picture.shape[:2]), f32)
    _lab(picture.reshape(-1), _LINEAR, lab.reshape(3, -1))
    return lab


def to_hsv(picture: Picture) -> Floats:
    """Hue, saturation and value of a contiguous picture, as planes in 0..1."""
    hsv = np.empty((3, *picture.shape[:2]), f32)
    _hsv(picture.reshape(-1), hsv.reshape(3, -1))
    return hsv


@kernel
def _compress(t: np.float32) -> np.float32:
    """CIELAB's cube root, by two Halley steps, which vectorize where a library call does not."""
    root = f32(0.12) + f32(0.9) * np.sqrt(t)
    for _ in range(2):
        cube = root * root * root
        root *= (cube + t + t) / (cube + cube + t)
    return root if t > f32(0.008856) else f32(7.787) * t + f32(16 / 116)


@kernel
def _lab(bgr: Picture, linear: Floats, lab: Floats) -> None:
    first, second, third = lab[0], lab[1], lab[2]
    for i in range(first.size):
        first[i] = linear[bgr[3 * i]]
        second[i] = linear[bgr[3 * i + 1]]
        third[i] = linear[bgr[3 * i + 2]]
    for i in range(first.size):
        b, g, r = first[i], second[i], third[i]
        x = _compress(f32(0.433953) * r + f32(0.376219) * g + f32(0.189828) * b)
        y = _compress(f32(0.212671) * r + f32(0.715160) * g + f32(0.072169) * b)
        z = _compress(f32(0.017758) * r + f32(0.109477) * g + f32(0.872765) * b)
        first[i] = f32(116) * y - f32(16)
        second[i] = f32(500) * (x - y)
        third[i] = f32(200) * (y - z)


@kernel
def _hsv(bgr: Picture, hsv: Floats) -> None:
    hue, saturation, value = hsv[0], hsv[1], hsv[2]
    for i in range(hue.size):
        b, g, r = f32(bgr[3 * i]), f32(bgr[3 * i + 1]), f32(bgr[3 * i + 2])
        top = max(b, g, r)
        chroma = top - min(b, g, r)
        turn = g - b if top == r else b - r + f32(2) * chroma
        turn = turn if top in (r, g) else r - g + f32(4) * chroma
        turn = turn + f32(6) * chroma if turn < 0 else turn
        hue[i] = turn / (f32(6) * max(chroma, f32(1)))
        saturation[i] = chroma / max(top, f32(1))
        value[i] = top * f32(1 / 255)
