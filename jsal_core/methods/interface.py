"""What every method takes and gives."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ..imaging.arrays import Bytes, Picture, Size
from ..imaging.resizing import resized
from ..settings import Settings
from .stages import Stages


class SaliencyMap(NamedTuple):
    """A map at the method's own small size. It covers the whole picture."""

    levels: Bytes
    movers: Bytes | None = None  # the same for what has been seen to move, if the method knows
    # How to bring `levels`, or a part of them, to another size.
    resize: Callable[[Bytes, Size], Bytes] = resized
    is_camera_fixed: bool = False


# A frame, the settings, the state that the last frame of the shot left (or None) and the seconds
# since then; to the map and the next state. A method never changes a state, and ignores another's.
Method = Callable[[Picture, Settings, Any, float, Stages | None], tuple[SaliencyMap, Any]]
