"""Real-time saliency: find and follow the object in a picture, a video or a camera."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .box import Box as Box
    from .errors import JsalError as JsalError
    from .locator import Locator as Locator
    from .media.frame import Frame as Frame
    from .media.sources import read_frames as read_frames
    from .methods import saliency as saliency
    from .presets import load_preset as load_preset
    from .presets import save_preset as save_preset
    from .reframing import Reframer as Reframer
    from .rendering.render import render as render
    from .result import Result as Result
    from .result import SalientObject as SalientObject
    from .settings import Settings as Settings

# Imported on first use, so that `Settings` and `jsal --help` do not load OpenCV, PyAV or numba.
_HOMES = {
    "Box": "box",
    "Frame": "media.frame",
    "JsalError": "errors",
    "Locator": "locator",
    "Reframer": "reframing",
    "Result": "result",
    "SalientObject": "result",
    "Settings": "settings",
    "load_preset": "presets",
    "read_frames": "media.sources",
    "render": "rendering.render",
    "saliency": "methods",
    "save_preset": "presets",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
