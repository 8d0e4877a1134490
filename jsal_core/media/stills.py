"""Picture files, read with Pillow, as upright BGR."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from ..errors import JsalError, OutputError, SourceError, reason
from ..imaging.arrays import Backdrop, Bytes, Picture, reoriented
from ..runtime.files import write_atomically
from .colour_profiles import colour_tags, in_srgb
from .frame import MOST_PIXELS, check_size, is_out_of_memory, out_of_memory, too_large
from .wide_colour import ColourTags, to_srgb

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
SIGNED_SUFFIXES = WRITABLE_SUFFIXES[:3]  # these have EXIF
_SOFTWARE = "JSAL"


class NotAPicture(SourceError):
    """The file is in no picture format that we know."""


@cache
def _register_heif() -> None:
    import pillow_heif  # late, as video and cameras do without it

    pillow_heif.register_heif_opener()


@contextmanager
def _our_pixel_limit() -> Iterator[None]:
    """Pillow refuses a 200-megapixel phone photo, and its limit can be set only globally."""
    with _limit_lock:
        before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = before


def picture_format(head: bytes) -> str | None:
    """Pillow's name for the format of the picture that starts with these bytes, if it is one."""
    _register_heif()
    Image.init()
    accepts = ((name, Image.OPEN[name][1]) for name in _FORMATS if name in Image.OPEN)
    return next((name for name, accept in accepts if accept and accept(head[:16]) is True), None)


@contextmanager
def open_picture(path: Path, name: str | None = None) -> Iterator[ImageFile]:
    """The file, not yet decoded. Whatever goes wrong with it becomes one line that names it."""
    _register_heif()
    name = name or str(path)
    try:
        with _our_pixel_limit():
            image = Image.open(path, formats=_FORMATS)
        with image:
            check_size(name, *image.size)
            yield image
    except JsalError:
        raise
    except UnidentifiedImageError:
        cause = "not a picture, or a damaged one" if path.stat().st_size else "the file is empty"
        raise NotAPicture(f"{name}: {cause}") from None
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise too_large(name) from None
    except Exception as error:  # Pillow's decoders raise many kinds
        if is_out_of_memory(error):
            raise out_of_memory(name) from None
        damaged = "" if getattr(error, "errno", None) else "truncated or damaged: "
        raise SourceError(f"{name}: {damaged}{reason(error)}") from error


def read_picture(path: Path, name: str | None = None) -> Picture:
    with open_picture(path, name) as image:
        tags = colour_tags(image, path)
        if image.width * image.height > (Image.MAX_IMAGE_PIXELS or MOST_PIXELS):
            with _our_pixel_limit():  # TIFF checks the limit again as it loads
                image.load()
        picture = to_bgr(image, Backdrop(), tags)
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


def to_bgr(image: Image.Image, backdrop: Backdrop, tags: ColourTags | None = None) -> Picture:
    """Any of Pillow's modes as it would be displayed."""
    profile, alpha = image.info.get("icc_profile"), None
    if image.mode.startswith("I") or image.mode == "F":
        image = _eight_bit(image)
    elif image.has_transparency_data:
        image = image.convert("LA" if image.mode in {"L", "LA"} else "RGBA")
        alpha, image = np.asarray(image.getchannel("A")), image.convert(image.mode[:-1])
    if image.mode not in {"L", "RGB", "CMYK"}:
        image = image.convert("RGB")
    picture = cv2.cvtColor(np.asarray(in_srgb(image, profile)), cv2.COLOR_RGB2BGR)
    if tags and tags.needs_conversion:
        picture = to_srgb(np.multiply(picture, 257, dtype=np.uint16), tags)
    return picture if alpha is None else backdrop.under(np.dstack((picture, alpha)))


def _eight_bit(image: Image.Image) -> Image.Image:
    """Sensors write 10, 12 or 14 bits into 16, so white is the least such depth that fits."""
    levels = np.nan_to_num(np.asarray(image, np.float32))
    peak = float(levels.max())
    whites = (1,) if image.mode == "F" else (2**bits - 1 for bits in (8, 10, 12, 14, 16))
    white = next((white for white in whites if white >= peak), peak)
    return Image.fromarray(cv2.convertScaleAbs(levels.clip(0), alpha=255 / white))


def write_picture(path: Path, image: Picture, mark: str = "") -> None:
    """Save a grey, BGR or BGRA picture in the format of the file's suffix. Atomic.

    A PNG or JPEG keeps `mark`, for `mark_of`.
    """
    suffix = path.suffix.lower()
    if suffix not in WRITABLE_SUFFIXES:
        raise OutputError(f"{path}: a picture's name must end in {', '.join(WRITABLE_SUFFIXES)}")
    if suffix in SIGNED_SUFFIXES:
        done, encoded = cv2.imencodeWithMetadata(
            suffix, image, [cv2.IMAGE_METADATA_EXIF], [_exif(mark)]
        )
    else:
        done, encoded = cv2.imencode(suffix, image)
    if not done:
        raise OutputError(f"{path}: this format cannot hold a picture of that size; use .png")
    write_atomically(path, encoded.data)


def mark_of(path: Path) -> object:
    with suppress(SourceError), open_picture(path) as image:
        return image.getexif().get(ExifTags.Base.ImageDescription)
    return None


def _exif(mark: str) -> Bytes:
    exif = Image.Exif()
    exif[ExifTags.Base.Software] = _SOFTWARE
    if mark:
        exif[ExifTags.Base.ImageDescription] = mark
    return np.frombuffer(exif.tobytes().removeprefix(b"Exif\0\0"), np.uint8)
