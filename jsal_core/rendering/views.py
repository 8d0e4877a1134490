"""The views. Most are a small translucent layer, enlarged and laid over the picture."""

from collections.abc import Callable

import cv2
import numpy as np

from ..imaging.arrays import Bytes, Mask, Picture, read_only, size_of
from ..imaging.resizing import limited, resized, shrunk
from ..result import Result
from ..runtime.kernels import kernel
from .viewport import Viewport

# Takes the picture as shown, and the opacity; returns a new picture of the same size.
Painter = Callable[[Picture, Result, Viewport, float], Picture]

_LAYER_SIDE = 480
_LEVELS = np.arange(256, dtype=np.uint8)
# Inferno, short of its near-white top, which would wash the object out.
HEAT_COLOURS = cv2.applyColorMap(
    cv2.convertScaleAbs(_LEVELS, alpha=0.88), cv2.COLORMAP_INFERNO
).reshape(256, 3)
# Indexed by truth + 2 · found: background, missed, false, right. BGRA, from Okabe and Ito.
_ERROR_COLOURS = np.array(
    [(0, 0, 0, 110), (233, 180, 86, 190), (0, 94, 213, 190), (115, 158, 0, 130)], np.uint8
)


def _heat(shown: Picture, result: Result, viewport: Viewport, opacity: float) -> Picture:
    # Cold places stay see-through, so that the scene can still be made out.
    alpha = opacity * np.interp(_LEVELS, (0, 128, 255), (100, 230, 255))
    return _tinted(shown, result, viewport, np.column_stack((HEAT_COLOURS, alpha)))


def _spotlight(shown: Picture, result: Result, viewport: Viewport, opacity: float) -> Picture:
    alpha = np.sqrt(opacity) * np.interp(_LEVELS, (30, 150), (255, 0))
    return _tinted(shown, result, viewport, np.column_stack((np.zeros((256, 3)), alpha)))


def _blur(shown: Picture, result: Result, viewport: Viewport, opacity: float) -> Picture:
    size = limited(size_of(shown), _LAYER_SIDE // 2)
    blurred = cv2.GaussianBlur(shrunk(shown, size), (0, 0), 0.01 + opacity * max(size) / 60)
    levels = viewport.layer(result.saliency_at(limited(viewport.layer_size, _LAYER_SIDE)))
    alpha = np.interp(_LEVELS, (40, 110), (255, 0)).astype(np.uint8)
    layer = resized(cv2.cvtColor(blurred, cv2.COLOR_BGR2BGRA), size_of(shown))
    cv2.insertChannel(cv2.LUT(levels, alpha), layer, 3)
    return _covered(shown, layer)


def _map(shown: Picture, result: Result, viewport: Viewport, opacity: float) -> Picture:
    levels = viewport.layer(result.saliency_at(viewport.layer_size))
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR)


def _mask(shown: Picture, result: Result, viewport: Viewport, opacity: float) -> Picture:
    levels = viewport.layer(white_on_black(result.mask_at(viewport.layer_size)))
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR)


def _original(shown: Picture, result: Result, viewport: Viewport, opacity: float) -> Picture:
    return shown.copy()


PAINTERS: dict[str, Painter] = {
    "heat": _heat,
    "spotlight": _spotlight,
    "blur": _blur,
    "map": _map,
    "mask": _mask,
    "side": _heat,
    "original": _original,
}


def white_on_black(mask: Mask) -> Bytes:
    return mask.view(np.uint8) * np.uint8(255)


def with_errors(picture: Picture, found: Mask, truth: Mask) -> Picture:
    """Green where `found` is right, orange where it is false, blue where it missed."""
    kinds = truth.view(np.uint8) + 2 * found.view(np.uint8)
    return _covered(picture, _looked_up(kinds, _ERROR_COLOURS))


def _tinted(shown: Picture, result: Result, viewport: Viewport, table: Bytes) -> Picture:
    levels = result.saliency_at(limited(viewport.layer_size, _LAYER_SIDE))
    return _covered(shown, viewport.layer(_looked_up(levels, table)))


def _looked_up(levels: Bytes, table: Bytes) -> Bytes:
    """The BGRA layer that gives each level its row of `table`."""
    packed = table.astype(np.uint8).view(np.uint32).ravel()
    return packed.take(levels).view(np.uint8).reshape(*levels.shape, 4)


def _covered(picture: Picture, layer: Bytes) -> Picture:
    blended = np.empty_like(picture)
    _blend(read_only(picture.reshape(-1)), layer.reshape(-1), blended.reshape(-1))
    return blended


@kernel
def _blend(bgr: Bytes, bgra: Bytes, blended: Bytes) -> None:
    for i in range(bgr.size // 3):
        alpha = np.float32(bgra[4 * i + 3]) * np.float32(1 / 255)
        for channel in range(3):
            under = np.float32(bgr[3 * i + channel])
            change = alpha * (np.float32(bgra[4 * i + channel]) - under)
            blended[3 * i + channel] = np.uint8(under + change + np.float32(0.5))
