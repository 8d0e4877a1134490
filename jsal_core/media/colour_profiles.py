"""Stills in any colour space as sRGB, which is what the methods expect and the outputs hold."""

import io
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms
from PIL.ImageFile import ImageFile

from .wide_colour import ColourTags

_RAMP = np.indices((4, 4, 4), np.uint8).reshape(3, 1, -1).T * np.uint8(85)


def in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An RGB, grey or CMYK image with this ICC profile, as RGB."""
    transform = _transform(profile, image.mode) if profile else None
    if transform:
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is broken, or that would change nothing."""
    try:
        srgb = ImageCms.createProfile("sRGB")
        transform = ImageCms.buildTransform(
            io.BytesIO(profile),
            srgb,
            mode,
            "RGB",
            flags=ImageCms.Flags.NOCACHE,  # threads share it
        )
    except ImageCms.PyCMSError:
        return None
    if mode == "RGB":
        converted = np.asarray(transform.apply(Image.fromarray(np.ascontiguousarray(_RAMP))), int)
        if np.abs(converted - _RAMP).max() <= 1:
            return None
    return transform


def colour_tags(image: ImageFile, path: Path) -> ColourTags | None:
    """The tags that a HEIC, an AVIF or a 16-bit PNG has in place of an ICC profile."""
    if image.info.get("icc_profile"):
        return None
    if nclx := image.info.get("nclx_profile"):
        return ColourTags(nclx["transfer_characteristics"], nclx["color_primaries"])
    # Pillow does not report these, and FFmpeg does.
    if image.format == "AVIF" or (image.format == "PNG" and ";16" in str(image.tile)):
        from .decoding import first_colour_tags

        return first_colour_tags(path)
    return None
