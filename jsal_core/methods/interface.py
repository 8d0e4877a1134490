"""What every method takes and gives."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..imaging.arrays import Bytes, Picture, Size
from ..imaging.resizing import resized
from ..runtime.lazy import Lazy
from ..settings import Settings
from .stages import Stages


class SaliencyMap(NamedTuple):
    """A map at the method's own small size. It covers the whole picture."""

    levels: Bytes
    movers: Bytes | None = None  # the same for what has been seen to move, if the method knows
    # How to bring `levels`, or a part of them, to another size.
    resize: Callable[[Bytes, Size], Bytes] = resized
    is_camera_fixed: bool = False


class Method(NamedTuple):
    """A method in steps, so that those that need no earlier result can run on other threads."""

    # A picture and the settings, to the frame's features: whatever needs no other frame.
    prepare: Callable[[Picture, Settings], Any]
    # The features, the settings, the state that the last frame of the shot left (or None) and the
    # seconds since then; to the map and the next state. A method never changes a state, and
    # ignores another's.
    advance: Callable[[Any, Settings, Any, float, Stages | None], tuple[Lazy[SaliencyMap], Any]]
    # A state, and later frames' features with their seconds since it; to each frame's slow part
    # if that will probably be needed, or else None. It affects only the speed.
    anticipate: Callable[[Any, Iterable[tuple[Any, float]]], Iterable[Lazy[Any] | None]] = (
        lambda state, later: ()
    )
