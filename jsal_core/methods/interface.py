"""What every method takes and gives."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..imaging.arrays import Bytes, Floats, Picture, Size
from ..imaging.matting import matte
from ..imaging.resizing import resized_levels
from ..runtime.lazy import Lazy
from ..settings import Settings
from .stages import Stages


class SaliencyMap(NamedTuple):
    """A map at the method's own small size. It covers the whole picture."""

    levels: Bytes
    picture: Picture | None = None  # if its outlines are to follow one's colours

    def at(self, size: Size) -> Bytes:
        if self.picture is None:
            return resized_levels(self.levels, size)
        return matte(self.picture, self.levels, size)


class KeyView(NamedTuple):
    """A key frame as the close-ups take it: the picture, and maps that say where to look."""

    picture: Picture
    grey: Bytes  # at the size of the maps
    levels: Bytes
    movers: Bytes
    is_camera_fixed: bool


class Found(NamedTuple):
    """What a method makes of a frame. While the scene is static, it is the very same object."""

    map: Lazy[SaliencyMap]
    picture: Picture  # at least as large as the map
    key: Lazy[KeyView] | None = None  # the last key frame, if objects are found by close-ups
    flow: Floats | None = None  # back to that frame, unless this is it
    pan: tuple[float, float] = (0.0, 0.0)  # the camera's movement of the scene so far, in fractions


class Method(NamedTuple):
    """A method in steps, so that those that need no earlier result can run on other threads."""

    # A picture and the settings, to the frame's features: whatever needs no other frame.
    prepare: Callable[[Picture, Settings], Any]
    # The features, the settings, the state that the last frame of the shot left (or None) and the
    # seconds since then; to what is found and the next state. A method never changes a state, and
    # ignores another's.
    advance: Callable[[Any, Settings, Any, float, Stages | None], tuple[Found, Any]]
