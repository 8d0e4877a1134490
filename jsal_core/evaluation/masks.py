"""Reading true masks and other programs' maps."""

from pathlib import Path

import numpy as np
from PIL import ImageOps

from ..box import Box
from ..errors import SourceError
from ..imaging.arrays import Bytes, Mask, Size, size_of
from ..media.stills import open_picture, read_picture

_DARKEST_LABEL = 48  # palettes use 64 and up; JPEG's ringing stays below
_GREY_SPREAD = 24


def read_mask(annotation: Path | Box, size: Size) -> Mask:
    """The truth for a picture of `size`, from a drawn box or a file.

    Grey files are cut at half of white. In files of labels (0/1, palette, colour) every label
    but black counts.
    """
    if isinstance(annotation, Box):
        mask = np.zeros(size[::-1], bool)
        mask[
            annotation.y : annotation.y + annotation.height,
            annotation.x : annotation.x + annotation.width,
        ] = True
        return mask
    with open_picture(annotation) as image:
        ImageOps.exif_transpose(image, in_place=True)
        _check(annotation, image.size, size)
        if image.mode in {"1", "L", "F"} or image.mode.startswith("I"):
            return _from_grey(np.asarray(image))
        *colours, alpha = (np.asarray(band) for band in image.convert("RGBA").split())
    brightest, opaque = np.maximum.reduce(colours), alpha > 127
    is_grey = (brightest - np.minimum.reduce(colours)).max() <= _GREY_SPREAD
    drawn = (_from_grey(brightest) if is_grey else brightest > _DARKEST_LABEL) & opaque
    return drawn if drawn.any() or opaque.all() else opaque  # a black shape on transparency


def read_map(path: Path, size: Size) -> Bytes:
    grey = np.ascontiguousarray(read_picture(path)[..., 1])
    _check(path, size_of(grey), size)
    return grey


def _from_grey(levels: Bytes) -> Mask:
    peak = levels.max()
    if levels.dtype.kind == "f":
        return levels > peak / 2
    return levels > (32767 if peak > 32767 else 127 if peak > 127 else 0)


def _check(path: Path, found: Size, wanted: Size) -> None:
    if found != wanted:
        sizes = f"{found[0]}×{found[1]}, but its picture is {wanted[0]}×{wanted[1]}"
        raise SourceError(f"{path}: is {sizes}")
