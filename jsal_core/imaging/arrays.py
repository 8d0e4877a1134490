"""Pictures as arrays: their types, and checking and turning them."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..errors import PictureError

# OpenCV's stubs do not keep element types, so these names are for the reader.
Picture = NDArray[Any]  # uint8 (height, width, 3), BGR
Bytes = NDArray[Any]  # uint8 (height, width)
Floats = NDArray[Any]  # float32
Mask = NDArray[Any]  # bool (height, width)
Size = tuple[int, int]  # (width, height), as OpenCV orders it

BACKDROP_FRAMES = 100  # at the start of a video, that are searched for an outline
_VANISHES = 45  # levels from the background's colour within which an outline is hard to see


def as_picture(image: object) -> Picture:
    """`image` as contiguous BGR, copied only if it has to be."""
    wanted = "pass a uint8 array shaped (height, width), (height, width, 3) BGR or BGRA"
    if not isinstance(image, np.ndarray):
        raise PictureError(f"{wanted}, not {type(image).__name__}")
    channels = image.shape[2:]
    if image.dtype != np.uint8 or image.ndim < 2 or channels not in {(), (1,), (3,), (4,)}:
        raise PictureError(f"{wanted}, not {image.dtype} {image.shape}")
    if image.size == 0:
        raise PictureError(f"{wanted}, not an empty one {image.shape}")
    picture = np.ascontiguousarray(image)
    if channels == (3,):
        return picture
    if channels != (4,):
        return cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)
    # Screen grabbers leave the fourth channel zero, and do not mean it as transparency.
    is_padding = not cv2.countNonZero(cv2.extractChannel(picture, 3))
    return cv2.cvtColor(picture, cv2.COLOR_BGRA2BGR) if is_padding else Backdrop().under(picture)


class Backdrop:
    """What transparent pictures are laid over: white, or black if more of the visible part's
    outline would vanish on white. The first picture that has an outline chooses for them all."""

    def __init__(self) -> None:
        self.is_chosen = self._is_black = False

    def under(self, bgra: NDArray[Any]) -> Picture:
        alpha = cv2.extractChannel(bgra, 3)
        if cv2.minMaxLoc(alpha)[0] == 255:
            return cv2.cvtColor(bgra, cv2.COLOR_BGRA2BGR)
        if not self.is_chosen:
            visible = (alpha > alpha.max() // 2).view(np.uint8)
            inner = cv2.erode(visible, np.ones((3, 3), np.uint8), borderValue=(0,))
            outline = bgra[visible > inner, :3]
            white, black = (
                (outline > 255 - _VANISHES).all(axis=1),
                (outline < _VANISHES).all(axis=1),
            )
            self._is_black = bool(white.sum() > max(int(black.sum()), len(outline) // 10))
            self.is_chosen = len(outline) > 0
        over_black = cv2.cvtColor(cv2.cvtColor(bgra, cv2.COLOR_RGBA2mRGBA), cv2.COLOR_BGRA2BGR)
        if self._is_black:
            return over_black
        return cv2.add(over_black, cv2.cvtColor(cv2.bitwise_not(alpha), cv2.COLOR_GRAY2BGR))


def size_of(image: NDArray[Any]) -> Size:
    return image.shape[1], image.shape[0]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view of `array` that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def reoriented(picture: Picture, transposed: bool, flip_x: bool, flip_y: bool) -> Picture:
    """Transposed, then flipped left to right, then top to bottom, each if asked."""
    if transposed:
        picture = cv2.transpose(picture)
    if flip_x or flip_y:
        picture = cv2.flip(picture, -1 if flip_x and flip_y else int(flip_x))
    return picture
