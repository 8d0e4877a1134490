"""HDR video (PQ and HLG, in BT.2020 colours) as ordinary 8-bit pictures.

FFmpeg's own conversion takes seconds to set up and clips the highlights.
"""

from functools import cache
from typing import Any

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


def tone_mapped(bgr48: NDArray[np.uint16], transfer: int) -> Picture:
    signal = np.ascontiguousarray(bgr48)
    picture = np.empty(signal.shape, np.uint8)
    _convert(signal.reshape(-1), _light(transfer), _TO_DISPLAY, picture.reshape(-1))
    return picture


@cache
def _light(transfer: int) -> Floats:
    """Displayed light, 0.._STEPS, for each 12-bit signal. The curves are ITU-R BT.2100's."""
    signal = np.linspace(0, 1, 4096)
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
def _convert(signal: NDArray[Any], light: Floats, to_display: Bytes, picture: Bytes) -> None:
    for i in range(signal.size // 3):
        b = light[signal[3 * i] >> 4]
        g = light[signal[3 * i + 1] >> 4]
        r = light[signal[3 * i + 2] >> 4]
        narrowed = (  # BT.2020 to BT.709 primaries (ITU-R BT.2407)
            f32(-0.0182) * r - f32(0.1006) * g + f32(1.1187) * b,
            f32(-0.1246) * r + f32(1.1329) * g - f32(0.0083) * b,
            f32(1.6605) * r - f32(0.5876) * g - f32(0.0728) * b,
        )
        for channel in range(3):
            level = min(max(narrowed[channel], f32(0)), f32(_STEPS))
            picture[3 * i + channel] = to_display[np.uint32(level)]
