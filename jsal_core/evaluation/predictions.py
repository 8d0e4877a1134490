"""Another program's map, boxed by our rule so that it can be shown and scored like ours."""

from ..box import Box
from ..imaging.arrays import Bytes, size_of
from ..methods.interface import SaliencyMap
from ..result import Result, SalientObject
from ..settings import Settings
from ..tracking.regions import segment


def result_of_map(saliency: Bytes, settings: Settings, starts_shot: bool = True) -> Result:
    """The strongest region of a full-size map as the one object, with no tracking."""
    size, parts = size_of(saliency), segment(SaliencyMap(saliency), settings)
    strongest = parts.regions[:1]
    objects = tuple(SalientObject(1, Box.from_fractions(r.edges, size), r.score) for r in strongest)
    labels = strongest[0].labels if strongest else ()
    return Result(size, objects, starts_shot, parts, labels, {})
