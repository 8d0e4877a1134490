"""From one frame's motion and appearance, and the memory of earlier ones, to the object.

A first guess joins motion with appearance. The object's colours and place are learnt from that
guess, and give the final map. The final map feeds only the backdrop, so a mistake does not keep
itself alive.
"""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from math import expm1
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..pictures import Floats, Picture, Size, size_of
from ..stages import Stages, record
from ..upsampling import Smoother
from .backdrop import compare_backdrop, learn_backdrop, unseen_backdrop
from .barrier import barrier_distance
from .combiner import Combiner, sigmoid
from .motion_grid import carried, centred, coarse, peak
from .motion import Motion
from .palette import BINS, Palette

f32 = np.float32

Cues = dict[str, Floats]
Combine = Callable[[Cues], Floats]  # gives each cell's probability of being object

WEIGHTS_FILE = Path(__file__).with_name("video_weights.npz")

# How long things are remembered, in seconds.
_BRIEF = 0.15
_LASTING = 1.0

_DOUBTED, _TRUSTED = 0.1, 0.3  # peaks of remembered motion


class Memory(NamedTuple):
    """What the shot has shown so far. Its arrays are never written to."""

    maps: Floats  # (height, width, 4): motion, appearance, the recent and the lasting guess
    colours: Floats  # (4, BINS): tallies of all cells, moving ones, the object and its surround
    backdrop: Floats
    age: float = 0.0  # seconds
    active_age: float = 0.0  # those of them in which something moved
    panning: float = 0.0  # 0 for a fixed camera, towards 1 for a moving one

    @classmethod
    def first(cls, guide: Picture, looks: Floats) -> "Memory":
        nothing = np.zeros_like(looks)
        maps = cv2.merge((nothing, looks, nothing, nothing))
        return cls(maps, np.zeros((4, BINS), f32), unseen_backdrop(guide))


class Observation(NamedTuple):
    """One frame, on the grid."""

    guide: Picture
    smoother: Smoother
    looks: Floats  # the probability from appearance alone
    motion: Motion
    elapsed: float
    retuned: bool = False  # the settings have changed, so earlier appearance no longer counts


def infer(
    memory: Memory,
    seen: Observation,
    combiners: tuple[Combine, Combine],
    stages: Stages | None = None,
) -> tuple[Floats, Memory]:
    """Each cell's probability of being object, and the memory for the next frame."""
    guide, smoother, looks, motion, elapsed, retuned = seen
    grid, palette = size_of(guide), Palette(guide)
    age, active = memory.age + elapsed, elapsed * motion.activity
    brief, lasting = _share(elapsed, age, _BRIEF), _share(elapsed, age, _LASTING)
    moved, calm_looks, recent, lasted = cv2.split(carried(memory.maps, motion.flow))
    colours = memory.colours * f32(1 - lasting)
    backdrop, (changed, unchanged) = compare_backdrop(memory.backdrop, guide, motion)
    pan = float(np.abs(motion.camera[:, ::8, ::8]).mean()) * 1.5 / max(elapsed, 1e-3)
    panning = memory.panning + lasting * (pan / (pan + 2) - memory.panning)

    # What the flow cannot explain was not there before, so its past is someone else's.
    uncovered = 0.5 * np.square(cv2.blur(motion.unexplained, (3, 3)))
    # Motion is forgotten only while something moves: an object that stops stays the object.
    pace = _share(active, memory.active_age + active + 0.01, _BRIEF)
    moved += np.maximum(uncovered, pace) * (motion.moving - moved)
    calm_looks += np.maximum(uncovered, 1 if retuned else brief) * (looks - calm_looks)
    trust = min(max((peak(moved) - _DOUBTED) / (_TRUSTED - _DOUBTED), 0.0), 1.0)

    strongly_moved = moved * moved
    colours[0] += lasting * palette.tally(np.ones_like(moved))
    colours[1] += lasting * palette.tally(strongly_moved)
    agreement = (_dot(strongly_moved, calm_looks) + 0.1) / (_dot(moved, moved) + 0.1)
    enclosed = barrier_distance(cv2.resize(moved, None, fx=0.5, fy=0.5)[None])[0]
    moving_colour = palette.paint(np.sqrt(colours[1] / (colours[0] + 2)))
    cues = {
        "moving": motion.moving,
        "speed": motion.speed,
        "clarity": motion.clarity,
        "support": motion.support,
        "unexplained": motion.unexplained,
        "activity": np.full_like(moved, motion.activity),
        "moved": moved,
        "enclosed": cv2.resize(enclosed, grid),
        "moving colour": cv2.blur(moving_colour, (5, 5)),
        "common colour": palette.paint(np.log(colours[0] + 3) / 6),
        "off centre": _off_centre(grid),
        "looks": calm_looks,
        "looks if it moves": calm_looks * agreement,
        "looks if fixed": calm_looks * (agreement * (1 - panning)),
        "looks if quiet": calm_looks * (1 - trust),
    }
    guess = combiners[0](cues)

    relative = guess / (peak(guess) + 0.1)
    recent += np.maximum(uncovered, brief) * (relative - recent)
    lasted += np.maximum(uncovered, lasting) * (relative - lasted)
    near = np.abs(coarse(recent * recent, 7))
    near = cv2.resize(np.sqrt(near / (near.max() + 0.02)), grid)
    inside = near * np.clip(2 * relative - 0.5, 0, 1)
    colours[2] += lasting * palette.tally(inside)
    colours[3] += lasting * palette.tally(near - inside)
    object_colour = palette.paint((colours[2] + 0.2) / (colours[2] + colours[3] + 1))
    cues = {
        "guess": guess,
        "moving": motion.moving,
        "unexplained": motion.unexplained,
        "looks": calm_looks,
        "recent": smoother.upsample(recent, 30),
        "lasted": lasted,
        "near": near,
        "object colour": object_colour,
        "object colour around": cv2.blur(object_colour, (5, 5)),
        "object colour near": smoother.upsample(object_colour * near, 10),
        "changed": changed,
        "unchanged": unchanged,
    }
    probability = cv2.addWeighted(combiners[1](cues), trust, calm_looks, 1 - trust, 0)
    learn_backdrop(backdrop, guide, probability, elapsed)

    record(stages, "Motion", motion.moving)
    record(stages, "Remembered motion", moved)
    record(stages, "First guess", guess)
    record(stages, "Object's colours", object_colour)
    record(stages, "Change from backdrop", changed)
    maps = cv2.merge((moved, calm_looks, recent, lasted))
    return probability, Memory(maps, colours, backdrop, age, memory.active_age + active, panning)


@cache
def fitted_combiners() -> tuple[Combine, Combine]:
    """The two rounds that `benchmarks/fit_video.py` saved."""
    with np.load(WEIGHTS_FILE) as stored:
        first, second = (
            partial(combine, Combiner(*(stored[f"{field}_{index}"] for field in Combiner._fields)))
            for index in range(2)
        )
    return first, second


def combine(combiner: Combiner, cues: Cues) -> Floats:
    return sigmoid(combiner.log_odds(np.array(list(cues.values()))))


def _share(elapsed: float, age: float, span: float) -> float:
    """The newest frame's weight in a mean that fades over `span` and began `age` ago."""
    return expm1(-elapsed / span) / min(expm1(-age / span), -1e-300)


def _dot(first: Floats, second: Floats) -> float:
    return float(np.vdot(first, second))


@lru_cache(maxsize=4)
def _off_centre(grid: Size) -> Floats:
    return np.square(centred(grid)).sum(axis=0)
