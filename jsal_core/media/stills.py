"""Picture files, read with Pillow, as upright BGR."""

import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageStat, UnidentifiedImageError

from ..errors import JsalError, OutputError, SourceError, reason
from ..imaging.arrays import Picture, reoriented
from ..runtime.files import write_atomically
from .frame import MOST_PIXELS, check_size, too_large

# Pillow knows more, but some of those run other programs (EPS) or are videos (MPEG).
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "PPM", "WEBP", "TIFF", "AVIF", "HEIF", "JPEG2000")
PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".avif"}
    | {".heic", ".heif", ".hif", ".jp2", ".pbm", ".pgm", ".ppm", ".pnm"}
)
_EXIF_TURNS = {  # transposed, then flipped across, then flipped down
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
_HEIF_HEADER = 65536  # bytes
_limit_lock = threading.Lock()
WRITABLE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")


class NotAPicture(SourceError):
    """The file is in no picture format that we know."""


@cache
def _register_heif() -> None:
    import pi_heif  # late, as video and cameras do without it

    pi_heif.register_heif_opener()


@contextmanager
def _our_pixel_limit() -> Iterator[None]:
    """Pillow refuses a 200-megapixel phone photo, and its limit can be set only globally."""
    with _limit_lock:
        before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = before


@contextmanager
def open_picture(path: Path) -> Iterator[Image.Image]:
    """The file, not yet decoded. Whatever goes wrong with it becomes one line that names it."""
    _register_heif()
    try:
        with _our_pixel_limit():
            image = Image.open(path, formats=_FORMATS)
        with image:
            check_size(path, *image.size)
            yield image
    except JsalError:
        raise
    except UnidentifiedImageError:
        cause = "not a picture, or a damaged one" if path.stat().st_size else "the file is empty"
        raise NotAPicture(f"{path}: {cause}") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise too_large(path) from None
    except Exception as error:  # Pillow's decoders raise many kinds
        damaged = "" if getattr(error, "errno", None) else "truncated or damaged: "
        raise SourceError(f"{path}: {damaged}{reason(error)}") from error


def read_picture(path: Path) -> Picture:
    with open_picture(path) as image:
        if image.width * image.height > (Image.MAX_IMAGE_PIXELS or MOST_PIXELS):
            with _our_pixel_limit():  # TIFF checks the limit again as it loads
                image.load()
        picture = to_bgr(image)
        # Asked only now, since decoding a TIFF turns it and removes the tag.
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        orientation = _unapplied_heif_orientation(image, path) or orientation
    return reoriented(picture, *_EXIF_TURNS[orientation]) if orientation in _EXIF_TURNS else picture


def _unapplied_heif_orientation(image: Image.Image, path: Path) -> int | None:
    """libheif turns a picture by its irot and imir boxes, and ignores EXIF even if it has none.

    It does not say whether it found those boxes, and without this check such a photo is sideways.
    """
    orientation = image.info.get("original_orientation")
    if orientation:
        with path.open("rb") as file:
            if re.search(b"\0\0\0\x09(irot|imir)", file.read(_HEIF_HEADER)):
                return None
    return orientation


def to_bgr(image: Image.Image) -> Picture:
    """Any of Pillow's modes as it would be displayed."""
    if image.mode.startswith("I") or image.mode == "F":
        image = _eight_bit(image)
    elif image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):  # a broken profile is ignored
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
    elif image.has_transparency_data:
        image = _on_background(image.convert("RGBA"))
    if image.mode != "RGB":
        image = image.convert("RGB")
    return cv2.cvtColor(np.asarray(image), cv2.COLOR_RGB2BGR)


def _eight_bit(image: Image.Image) -> Image.Image:
    levels = np.nan_to_num(np.asarray(image, np.float32))
    white = max(1.0 if image.mode == "F" else 65535.0, float(levels.max()))
    return Image.fromarray(cv2.convertScaleAbs(levels.clip(0), alpha=255 / white))


def _on_background(image: Image.Image) -> Image.Image:
    """Over white, or over black if what is drawn is itself white and would vanish."""
    alpha = image.getchannel("A")
    is_white = ImageStat.Stat(image.convert("L"), alpha).mean[0] > 230
    background = Image.new("RGB", image.size, "black" if is_white else "white")
    background.paste(image, mask=alpha)
    return background


def write_picture(path: Path, image: Picture) -> None:
    """Save a grey, BGR or BGRA picture in the format of the file's suffix. Atomic."""
    if path.suffix.lower() not in WRITABLE_SUFFIXES:
        raise OutputError(f"{path}: a picture's name must end in {', '.join(WRITABLE_SUFFIXES)}")
    done, encoded = cv2.imencode(path.suffix, image)
    if not done:
        raise OutputError(f"{path}: this format cannot hold a picture of that size; use .png")
    write_atomically(path, encoded.data)
