"""HDR and wide-gamut pictures as ordinary 8-bit sRGB ones.

FFmpeg's own conversion takes seconds to set up and clips the highlights.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..imaging.arrays import Bytes, Floats, Picture
from ..runtime.kernels import kernel

PQ, HLG = 16, 18  # transfer characteristics, as H.273 numbers them
_PAPER_WHITE = 203  # nits (ITU-R BT.2408)
_KNEE = 0.5  # of paper white; brighter light is compressed rather than clipped
_STEPS = 16383
_TO_DISPLAY = np.rint(255 * np.linspace(0, 1, _STEPS + 1) ** (1 / 2.2)).astype(np.uint8)

f32 = np.float32


# The chromaticities of blue, green and red, by H.273's numbers. All are shown with D65's white.
_BT709 = (0.15, 0.06), (0.3, 0.6), (0.64, 0.33)
_P3 = (0.15, 0.06), (0.265, 0.69), (0.68, 0.32)
_BT2020 = 9
_WIDE_PRIMARIES = {_BT2020: ((0.131, 0.046), (0.17, 0.797), (0.708, 0.292)), 11: _P3, 12: _P3}
_D65 = 0.95046, 1, 1.08906
_UNSPECIFIED = 2


class ColourTags(NamedTuple):
    transfer: int
    primaries: int

    @property
    def needs_conversion(self) -> bool:
        return self.transfer in (PQ, HLG) or self.primaries in _WIDE_PRIMARIES


def to_srgb(bgr48: NDArray[np.uint16], tags: ColourTags) -> Picture:
    signal = np.ascontiguousarray(bgr48)
    picture = np.empty(signal.shape, np.uint8)
    light, matrix = _light(tags.transfer), _to_bt709(tags.primaries)
    _convert(signal.reshape(-1), light, matrix, _TO_DISPLAY, picture.reshape(-1))
    return picture


@cache
def _to_bt709(primaries: int) -> Floats:
    """The matrix for linear BGR. HDR that names no primaries has BT.2020's."""

    def to_xyz(chromaticities: tuple[tuple[float, float], ...]) -> Floats:
        columns = np.transpose([(x, y, 1 - x - y) for x, y in chromaticities])
        return columns * np.linalg.solve(columns, _D65)

    given = _WIDE_PRIMARIES.get(_BT2020 if primaries == _UNSPECIFIED else primaries, _BT709)
    return np.linalg.solve(to_xyz(_BT709), to_xyz(given)).astype(f32)


@cache
def _light(transfer: int) -> Floats:
    """Displayed light, 0.._STEPS, for each 12-bit signal. The curves are ITU-R BT.2100's."""
    signal = np.linspace(0, 1, 4096)
    if transfer not in (PQ, HLG):
        return (_STEPS * signal**2.2).astype(f32)
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        nits = 10000 * ratio ** (1 / 0.1593017578125)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    light = nits / _PAPER_WHITE
    excess = np.maximum(light - _KNEE, 0)
    rolled = np.minimum(light, _KNEE) + excess / (1 + excess / (1 - _KNEE))
    return (_STEPS * rolled).astype(f32)


@kernel
def _convert(
    signal: NDArray[Any], light: Floats, matrix: Floats, to_display: Bytes, picture: Bytes
) -> None:
    for i in range(signal.size // 3):
        b = light[signal[3 * i] >> 4]
        g = light[signal[3 * i + 1] >> 4]
        r = light[signal[3 * i + 2] >> 4]
        for channel in range(3):
            level = matrix[channel, 0] * b + matrix[channel, 1] * g + matrix[channel, 2] * r
            picture[3 * i + channel] = to_display[np.uint32(min(max(level, f32(0)), f32(_STEPS)))]
