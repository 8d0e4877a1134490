"""The one way from a frame to its objects."""

from types import MappingProxyType

from .errors import JsalError
from .estimators import small_map
from .locating.box import Box
from .locating.regions import find_regions
from .pictures import Picture, as_picture, size_of
from .result import Result, SalientObject
from .settings import Settings
from .stages import Stages, record


class Locator:
    """Finds the objects in successive frames. It remembers earlier ones and never sees later ones.

    Use one Locator from one thread at a time.
    """

    def __init__(self, settings: Settings | None = None, *, keep_stages: bool = False) -> None:
        self.settings = settings or Settings()  # assign to change them from the next frame on
        self.keep_stages = keep_stages
        self.followed: int | None = None
        self._picture: Picture | None = None

    def update(self, image: Picture, time: float | None = None, *, copy: bool = True) -> Result:
        """Analyse the next frame, taken at `time` seconds (by default 1/30 s after the last).

        The frame is copied for `redo`; pass `copy=False` if it will not be written to again.
        """
        picture = as_picture(image)
        self._picture = picture.copy() if copy else picture
        return self.redo(self.settings)

    def redo(self, settings: Settings | None = None) -> Result:
        """Adopt `settings` and analyse the last frame again, from the same history."""
        if self._picture is None:
            raise JsalError("there is no frame to redo: call update first")
        self.settings = settings or self.settings
        stages: Stages | None = {} if self.keep_stages else None
        saliency = small_map(self._picture, self.settings, stages)
        record(stages, "Final map", saliency)
        level, regions = find_regions(saliency, self.settings)
        size = size_of(self._picture)
        objects = tuple(
            SalientObject(number, Box.from_fractions(region.edges, size), region.score)
            for number, region in enumerate(regions, 1)
        )
        main = regions[0].pixels if regions else None
        return Result(size, objects, True, saliency, level, main, MappingProxyType(stages or {}))

    def follow(self, object_id: int | None) -> None:
        """Make this object the main one for as long as it is tracked; None lets go."""
        self.followed = object_id
