"""Reading true masks and other programs' maps, however they are stored."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from ..box import Box
from ..errors import SourceError
from ..imaging.arrays import Bytes, Mask, Size
from ..media.stills import open_picture

_DARKEST_LABEL = 48  # of colours: palettes use 64 and up, and JPEG's ringing stays below
_GREY_SPREAD = 24  # between the channels of a grey pixel
_MOST_LABELS = 32  # a file with more levels or colours is a soft map
_VOID = 255  # the level, or palette index, of the unlabelled outline in PASCAL VOC's masks
_SOLID = np.ones((7, 7), np.uint8)  # an outline is thinner than this


def read_mask(annotation: Path | Box, size: Size) -> Mask:
    """The truth for a picture of `size`, from a drawn box or a file."""
    if isinstance(annotation, Box):
        mask, (x, y, width, height) = np.zeros(size[::-1], bool), annotation
        mask[y : y + height, x : x + width] = True
        return mask
    levels = _read_levels(annotation, size, colours_are_labels=True)
    low, high = int(levels.min()), int(levels.max())
    if low == high:
        return levels > 127
    is_labelled = high < 128 and np.count_nonzero(np.bincount(levels.ravel())) <= _MOST_LABELS
    # Lossy compression also makes a few low levels, and those are no labels.
    return levels > (low if is_labelled and not _is_lossy(annotation) else (low + high) // 2)


def read_map(path: Path, size: Size, has_labels: bool) -> Bytes:
    """A prediction as an 8-bit map. `has_labels` says that its grey levels number the objects."""
    if has_labels:
        return read_mask(path, size) * np.uint8(255)
    return _read_levels(path, size, colours_are_labels=False)


def is_dark(path: Path) -> bool:
    """Whether every level is under half of white, as in a file of labels. A bad file is not."""
    try:
        return bool(_read_levels(path, None, colours_are_labels=False).max() < 128)
    except SourceError:
        return False


def _read_levels(path: Path, size: Size | None, colours_are_labels: bool) -> Bytes:
    with open_picture(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if size and image.size != size:
            sizes = f"{image.width}×{image.height}, but its picture is {size[0]}×{size[1]}"
            raise SourceError(f"{path}: is {sizes}")
        if image.mode in {"L", "F"} or image.mode.startswith("I"):
            return _without_outline(_eight_bit(np.asarray(image)))
        *colours, alpha = (np.asarray(band) for band in image.convert("RGBA").split())
        brightest = np.maximum.reduce(colours)
        is_grey = (brightest - np.minimum.reduce(colours)).max() <= _GREY_SPREAD
        has_few_colours = image.getcolors(_MOST_LABELS) is not None
        if alpha.min() < 128 <= alpha.max():
            _check_cutout(path, brightest[alpha > 127], is_grey)
            return alpha
        if is_grey:
            return _without_outline(brightest)
        if not (has_few_colours or colours_are_labels):
            raise SourceError(f"{path}: a map in colour cannot be scored; save it in grey")
        return (_labelled(path, np.dstack(colours)) & ~_void_indices(image)) * np.uint8(255)


def _labelled(path: Path, rgb: Bytes) -> Mask:
    """All but the ground, which is black if the border has some, and else the border's colour."""
    border = np.concatenate((rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]))

    def unlike(pixels: Bytes, ground: Bytes) -> Mask:
        return np.abs(pixels - ground).max(axis=-1) > _DARKEST_LABEL

    black, commonest = np.zeros(3, np.int16), np.median(border, axis=0).astype(np.int16)
    if not unlike(border, black).all():
        return unlike(rgb, black)
    labelled = unlike(rgb, commonest)
    if unlike(border, commonest).mean() > 0.25 or not labelled.any():
        raise SourceError(f"{path}: which colour is the background is not clear; make it black")
    return labelled


def _eight_bit(levels: Bytes) -> Bytes:
    peak = np.nan_to_num(levels).max()
    if levels.dtype.kind == "f":
        return cv2.convertScaleAbs(np.nan_to_num(levels).clip(0), alpha=255 if peak <= 1 else 1)
    return (
        levels * (255 / (2 ** int(peak).bit_length() - 1)) + 0.5 if peak > 255 else levels
    ).astype(np.uint8)


def _without_outline(levels: Bytes) -> Bytes:
    """If solid dark labels have a thin white outline: the labels as white, and the rest black."""
    counts = np.bincount(levels.ravel(), minlength=256)
    if counts[1:128].any() and not counts[128:_VOID].any() and counts[_VOID]:
        labels, outline = (levels > 0) & (levels < _VOID), levels == _VOID
        inside = [cv2.countNonZero(cv2.erode(m.view(np.uint8), _SOLID)) for m in (labels, outline)]
        if inside[0] > inside[1] and np.count_nonzero(counts) <= _MOST_LABELS:
            return labels * np.uint8(255)
    return levels


def _void_indices(image: Image.Image) -> Mask:
    if image.mode == "P" and (image.getpalette() or [])[3 * _VOID :] == [224, 224, 192]:
        return np.asarray(image) == _VOID
    return np.zeros(image.size[::-1], bool)


def _check_cutout(path: Path, visible: Bytes, is_grey: bool) -> None:
    """A cut-out's shape is its alpha, unless what is visible is itself a black and white mask."""
    black, white = np.mean(visible < 8), np.mean(visible > 247)
    if is_grey and black + white > 0.95 and min(black, white) > 0.01:
        raise SourceError(f"{path}: has both transparency and a black and white shape; keep one")


def _is_lossy(path: Path) -> bool:
    return path.suffix.lower() in {".jpg", ".jpeg", ".webp", ".avif"}
