"""Everything that fusion knows about each cell of the grid, as named stacks of planes.

The combiner's weights are fitted to these planes, in this order: after any change here, or in
a file that computes one, run `benchmarks/fit_fusion.py`.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from ..imaging.arrays import Floats, Picture, size_of
from ..imaging.colour import to_lab
from ..imaging.resizing import resized, scaled, shrunk
from ..imaging.smoother import Smoother
from ..settings import Settings
from . import grid
from .barrier import UNREACHED, barrier_distance, colour_steps, enclosure, geodesic_distance
from .borders import border_contrast
from .combiner import sigmoid
from .likeness import Likeness
from .patch import patch_estimate, patch_guide
from .pixel import colour_distance
from .stages import Stages, record
from .texture import texture

f32 = np.float32

Cues = dict[str, Sequence[Floats] | Floats]

_POSITION = np.array(
    (abs(grid.X), grid.Y, grid.X**2 + grid.Y**2, np.maximum(abs(grid.X), abs(grid.Y)) ** 4)
)
_FROM_TOP_AND_SIDES = np.pad(
    np.full((grid.SIDE - 1, grid.SIDE - 2), UNREACHED, f32), ((1, 0), (1, 1))
)
# Cells are alike within 10 of lightness, 5 of chroma and 0.5 of texture.
_LOOK_SCALES = np.array((0.1, 0.2, 0.2, 2), f32)[:, None, None]
_PLACE = 3.5 * np.array((grid.X, grid.Y))
_TEXTURE_AS_COLOUR = 8  # CIELAB units that one unit of texture counts for
_PIXEL_SIDE = 200  # the length that `downscale` is a share of
_PIXEL_STRENGTH = 10  # the thesis's λ for 400 pixels, at the size of the guide
_FAINT_PIXEL, _FAINT_PATCH = 1, 0.1
_FAINT = 2  # a CIELAB distance that can just be seen
_CERTAINTY_AS_COLOUR = 200  # how far a sure cell's word carries, in CIELAB steps


class Scene:
    """One picture on the grid: its cues, and the context that a first guess adds to them.

    `guide` is the shrunk `picture`; `lab` and `smoother` are the guide's.
    """

    def __init__(
        self,
        picture: Picture,
        guide: Picture,
        lab: Floats,
        smoother: Smoother,
        settings: Settings,
        stages: Stages | None = None,
    ) -> None:
        size = size_of(guide)
        sampled = scaled(size, settings.downscale * _PIXEL_SIDE / max(size))
        small = shrunk(guide if max(sampled) <= max(size) else picture, sampled)
        pixel = smoother.upsample(colour_distance(small, settings, stages), _PIXEL_STRENGTH)
        record(stages, "Upsampled colour distance", pixel)
        patch = patch_estimate(patch_guide(guide, settings), settings, stages)
        # The thesis's two maps at the guide's size, 0..1. JSAL-pixel is the finer, so counts twice.
        self.thesis_map = (
            2 * grid.relative(pixel, _FAINT_PIXEL)
            + resized(grid.relative(patch, _FAINT_PATCH), size)
        ) / 3

        cells = shrunk(guide, grid.SIZE)
        colour, detail = to_lab(cells), texture(lab)
        soft_detail = grid.blurred(detail, grid.NARROW)
        self._smoother = Smoother(cells)

        look = np.concatenate((colour, soft_detail[2:3])) * _LOOK_SCALES
        self._nearby = Likeness(np.concatenate((0.8 * look, _PLACE)))
        colour_and_detail = np.concatenate((colour, _TEXTURE_AS_COLOUR * detail[2:]))

        steps = colour_steps(colour)
        usual_step = 0.6 * float(steps.mean())
        self._edges = np.maximum(steps - usual_step, 0)  # or texture would add up to an edge
        barriers = barrier_distance(colour, open_bottom=True)
        self.barrier = barriers.sum(axis=0)
        walls = enclosure(steps[0] @ grid.NARROW.T, grid.NARROW @ steps[1])

        self.cues: Cues = {
            "pixel": _relative_and_absolute(resized(pixel, grid.SIZE), _FAINT_PIXEL),
            "patch": _relative_and_absolute(resized(patch, grid.SIZE), _FAINT_PATCH),
            "colour": _colour_and_hue(colour),
            "position": _POSITION,
            "texture": detail,
            "sharpness": soft_detail - detail.mean(axis=(1, 2), keepdims=True),
            "spread": Likeness(look).spread(),
            "local spread": self._nearby.spread(),
            "borders": border_contrast(colour_and_detail),
            "barrier": (
                grid.relative(barriers[0], _FAINT),
                grid.relative(barriers[1] + barriers[2], _FAINT),
                np.log(self.barrier + _FAINT),
            ),
            "geodesic": _relative_and_absolute(
                geodesic_distance(_FROM_TOP_AND_SIDES, self._edges), _FAINT
            ),
            "enclosure": np.log(walls * (1 / (usual_step + 0.5)) + 1),
        }
        if stages is not None:
            record(stages, "Texture", soft_detail[2])
            record(stages, "Compactness", -self.cues["spread"][4])
            record(stages, "Border contrast", np.sum(self.cues["borders"], axis=0))
            record(stages, "Barrier distance", self.barrier)
            record(stages, "Geodesic distance", self.cues["geodesic"][0])
            record(stages, "Enclosure", np.min(self.cues["enclosure"], axis=0))

    def context(self, log_odds: Floats) -> Cues:
        """What the rest of a first guess says about each cell: "auto-context"."""
        guess = sigmoid(log_odds)
        strongest = grid.relative(guess, 1e-4)
        area = cv2.mean(guess)[0] + 1e-4
        to_background = geodesic_distance(_CERTAINTY_AS_COLOUR * strongest, self._edges)
        to_object = geodesic_distance(_CERTAINTY_AS_COLOUR * (1 - strongest), self._edges + 0.5)
        around = np.array(
            (
                self._nearby.pooled(guess[None])[0],
                grid.blurred(guess, grid.NARROW),
                grid.blurred(guess, grid.WIDE),
            )
        )
        return {
            "guess": (log_odds, strongest, self._smoother.upsample(log_odds, 50)),
            "neighbours": np.log((around + 0.01) / (1.01 - around)),
            "whole": (
                np.full(grid.SIZE, np.log(area), f32),
                np.full(grid.SIZE, cv2.mean(guess * guess)[0] / area, f32),
            ),
            "between": enclosure(guess, guess),
            "paths": (np.log(to_background + 3), np.log(to_object + 3)),
        }


def stacked(cues: Cues) -> Floats:
    """All the planes of `cues` as one array."""
    return np.concatenate(list(cues.values()))


def _relative_and_absolute(distance: Floats, faintest: float) -> tuple[Floats, Floats]:
    return grid.relative(distance, faintest), np.log(distance + faintest)


def _colour_and_hue(lab: Floats) -> Floats:
    chroma = np.sqrt(lab[1:2] ** 2 + lab[2:] ** 2)
    return np.concatenate((lab, chroma, lab[1:] / (chroma + 5)))
