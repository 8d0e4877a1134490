"""The views. Most lay a translucent colour over the picture, pixel by pixel."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from ..box import Box
from ..imaging.arrays import Bytes, Floats, Mask, Picture, Size, read_only, size_of
from ..imaging.foreground import cut_out
from ..imaging.resizing import enlarged, limited, resized, shrunk
from ..result import Result
from ..runtime.kernels import kernel
from .style import Background, Style
from .viewport import Viewport

# Takes the picture as shown; returns a new picture of the same size.
Painter = Callable[[Picture, Result, Viewport, Style], Picture]

_BLUR_SIDE = 240
_GREEN_SCREEN = Background("00b140", np.array([[(64, 177, 0)]], np.uint8))
_LEVELS = np.arange(256, dtype=np.uint8)
# Inferno, short of its near-white top, which would wash the object out.
HEAT_COLOURS = cv2.applyColorMap(
    cv2.convertScaleAbs(_LEVELS, alpha=0.88), cv2.COLORMAP_INFERNO
).reshape(256, 3)
# Indexed by truth + 2 · found: background, missed, false, right. BGRA, from Okabe and Ito.
ERROR_COLOURS = np.array(
    [(0, 0, 0, 110), (233, 180, 86, 190), (0, 94, 213, 190), (115, 158, 0, 130)], np.uint8
)


def _heat(shown: Picture, result: Result, viewport: Viewport, style: Style) -> Picture:
    # The picture loses most of its own colour, so that an orange object cannot pass for heat.
    # The slope is the most opaque, so that both the scene and the object stay visible.
    alpha = np.sqrt(style.opacity) * np.interp(_LEVELS, (0, 128, 200, 255), (80, 200, 175, 120))
    table, levels = np.column_stack((HEAT_COLOURS, alpha)), _attention(result, viewport)
    return tinted(shown, levels, table, greyness=style.opacity**0.6)


def coloured_map(shown: Picture, result: Result, viewport: Viewport, style: Style) -> Picture:
    """The map alone, in the heat colours."""
    return cv2.applyColorMap(_levels(result, viewport), HEAT_COLOURS[:, None])


def _spotlight(shown: Picture, result: Result, viewport: Viewport, style: Style) -> Picture:
    alpha = np.sqrt(style.opacity) * np.interp(_LEVELS, (30, 150), (255, 0))
    return tinted(shown, _attention(result, viewport), np.column_stack((np.zeros((256, 3)), alpha)))


def _blur(shown: Picture, result: Result, viewport: Viewport, style: Style) -> Picture:
    soft_edge = np.multiply((0.3, 1.7), max(255 * result.threshold, 1))
    table = np.interp(_LEVELS, soft_edge, (255, 0)).astype(np.uint8)
    alpha = cv2.LUT(viewport.layer(result.objects_at(viewport.layer_size)), table)
    size = limited(size_of(shown), _BLUR_SIDE)
    # The objects are left out of the blur, or their colours would make a halo around them.
    weight = cv2.erode(resized(alpha, size), np.ones((3, 3), np.uint8)) + np.float32(0.01)
    weighted = cv2.merge((shrunk(shown, size) * weight[..., None], weight))
    sums: Floats = cv2.GaussianBlur(weighted, (0, 0), 0.01 + style.opacity * max(size) / 60)
    blurred = enlarged(cv2.convertScaleAbs(sums[..., :3] / sums[..., 3:]), size_of(shown))
    _show_through(read_only(shown.reshape(-1)), alpha.reshape(-1), blurred.reshape(-1))
    return blurred


def _map(shown: Picture, result: Result, viewport: Viewport, style: Style) -> Picture:
    return cv2.cvtColor(_levels(result, viewport), cv2.COLOR_GRAY2BGR)


def _mask(shown: Picture, result: Result, viewport: Viewport, style: Style) -> Picture:
    levels = viewport.layer(white_on_black(result.mask_at(viewport.layer_size)))
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2BGR)


def _original(shown: Picture, result: Result, viewport: Viewport, style: Style) -> Picture:
    return shown.copy()


def _replace(shown: Picture, result: Result, viewport: Viewport, style: Style) -> Picture:
    behind = _covering(style.background or _GREEN_SCREEN, size_of(shown))
    layer, blended = cutout(shown, result, viewport), np.empty_like(behind)
    _blend(read_only(behind.reshape(-1)), layer.reshape(-1), np.float32(0), blended.reshape(-1))
    return blended


PAINTERS: dict[str, Painter] = {
    "heat": _heat,
    "spotlight": _spotlight,
    "blur": _blur,
    "map": _map,
    "mask": _mask,
    "side": _heat,
    "original": _original,
    "replace": _replace,
}


def cutout(shown: Picture, result: Result, viewport: Viewport) -> Bytes:
    """BGRA: the reported objects, and transparency around them."""
    levels = viewport.layer(result.objects_at(viewport.layer_size))
    return cut_out(
        shown, cv2.threshold(levels, round(255 * result.threshold), 255, cv2.THRESH_BINARY)[1]
    )


@lru_cache(maxsize=2)
def _covering(background: Background, size: Size) -> Picture:
    """The middle of the background, as much of it as has the shape of `size`."""
    whole = size_of(background.picture)
    width, height = Viewport.of(size, limit=whole).size
    middle = Box((whole[0] - width) // 2, (whole[1] - height) // 2, width, height)
    return Viewport(whole, middle, size).picture(background.picture)


def white_on_black(mask: Mask) -> Bytes:
    return mask.view(np.uint8) * np.uint8(255)


def with_errors(picture: Picture, found: Mask, truth: Mask) -> Picture:
    """Green where `found` is right, orange where it is false, blue where it missed."""
    kinds = truth.view(np.uint8) + 2 * found.view(np.uint8)
    return tinted(picture, kinds, ERROR_COLOURS)


def _levels(result: Result, viewport: Viewport) -> Bytes:
    """The shown part of the map, at the shown size."""
    return viewport.layer(result.saliency_at(viewport.layer_size))


def _attention(result: Result, viewport: Viewport) -> Bytes:
    """The same, or the followed object alone."""
    if result.followed is None:
        return _levels(result, viewport)
    return viewport.layer(result.objects_at(viewport.layer_size))


def tinted(picture: Picture, levels: Bytes, table: Bytes, greyness: float = 0) -> Picture:
    """`picture`, made this grey, under the BGRA colour that `table` has for each pixel's level."""
    blended, rows = np.empty_like(picture), len(picture)
    packed = table.astype(np.uint8).view(np.uint32).ravel()
    bgr = read_only(picture.reshape(rows, -1))
    _tint(bgr, read_only(levels), packed, np.float32(greyness), blended.reshape(rows, -1))
    return blended


@kernel
def _tint(bgr: Bytes, levels: Bytes, table: Bytes, greyness: np.float32, blended: Bytes) -> None:
    colours = np.empty(levels.shape[1], np.uint32)
    for y in range(len(levels)):
        for x in range(colours.size):
            colours[x] = table[levels[y, x]]
        _blend(bgr[y], colours.view(np.uint8), greyness, blended[y])


@kernel
def _show_through(bgr: Bytes, alpha: Bytes, layer: Bytes) -> None:
    """Replace `layer` with what is seen when it lies over `bgr`."""
    for i in range(alpha.size):
        for at in (3 * i, 3 * i + 1, 3 * i + 2):
            layer[at] = _mixed(np.float32(bgr[at]), layer[at], alpha[i])


@kernel
def _blend(bgr: Bytes, bgra: Bytes, greyness: np.float32, blended: Bytes) -> None:
    for i in range(bgr.size // 3):
        alpha = bgra[4 * i + 3]
        blue, green, red = (
            np.float32(bgr[3 * i]),
            np.float32(bgr[3 * i + 1]),
            np.float32(bgr[3 * i + 2]),
        )
        grey = np.float32(0.114) * blue + np.float32(0.587) * green + np.float32(0.299) * red
        for channel in range(3):
            under = np.float32(bgr[3 * i + channel])
            under += greyness * (grey - under)
            blended[3 * i + channel] = _mixed(under, bgra[4 * i + channel], alpha)


@kernel
def _mixed(under: np.float32, over: np.uint8, alpha: np.uint8) -> np.uint8:
    change = np.float32(alpha) * np.float32(1 / 255) * (np.float32(over) - under)
    return np.uint8(under + change + np.float32(0.5))
