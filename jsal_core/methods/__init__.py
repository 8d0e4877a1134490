"""From a picture to its saliency map: the thesis's two methods, and fusion."""

import numpy as np

from ..imaging.arrays import Bytes, Picture, as_picture, size_of
from ..settings import Settings
from .fusion.method import FUSION
from .interface import Method
from .patch import patch_estimate, patch_guide
from .pixel import pixel_estimate, pixel_guide
from .thesis import thesis_method

METHODS_BY_NAME: dict[str, Method] = {
    "fusion": FUSION,
    "patch": thesis_method(patch_guide, patch_estimate),
    "pixel": thesis_method(pixel_guide, pixel_estimate),
}


def saliency(image: Picture, settings: Settings | None = None) -> Bytes:
    """The saliency map of one picture: uint8 (height, width). Pure, and safe on any thread.

    `image` is uint8 BGR, BGRA or grey.
    """
    picture, settings = as_picture(image), settings or Settings()
    method = METHODS_BY_NAME[settings.method]
    if settings.reports_only_movers:
        return np.zeros(picture.shape[:2], np.uint8)
    small = method.advance(method.prepare(picture, settings), settings, None, 0.0, None)[0].map()
    return small.at(size_of(picture))
