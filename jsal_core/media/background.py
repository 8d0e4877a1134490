"""The background of the replace view, from what a person typed."""

import re
from pathlib import Path

import numpy as np
from PIL import ImageColor

from ..errors import SettingError
from ..imaging.arrays import Picture
from .stills import read_picture


def read_background(text: str) -> Picture:
    """A picture file, or a colour as one pixel: a CSS name, #rrggbb or rrggbb."""
    if Path(text).is_file():
        return read_picture(Path(text))
    try:
        colour = ImageColor.getrgb(re.sub(r"^(?=[0-9a-fA-F]{6}$)", "#", text.strip()))
    except ValueError:
        examples = "such as green or 1e90ff"
        raise SettingError(f"{text}: is neither a picture file nor a colour, {examples}") from None
    return np.clip([[colour[2::-1]]], 0, 255).astype(np.uint8)
