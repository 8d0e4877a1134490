"""From one frame's motion and appearance, and the memory of earlier ones, to the object.

A first guess joins motion with appearance. The object's colours and place are learnt from that
guess, and give the final map. That map is not fed back, except to say where the backdrop can be
seen, so that a mistake does not keep itself alive.
"""

from collections.abc import Callable
from functools import cache, partial
from math import expm1
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Floats, Picture, size_of
from ...imaging.smoother import Smoother
from ..barrier import barrier_distance
from ..combiner import Combiner, fitted_rounds, sigmoid
from ..stages import Stages, record
from .backdrop import compare_backdrop, learn_backdrop, unseen_backdrop
from .motion import Motion
from .motion_grid import carried, coarse, peak, ramp
from .palette import BINS, Palette

f32 = np.float32

Cues = dict[str, Floats]
Combine = Callable[[Cues], Floats]  # gives each cell's probability of being object

WEIGHTS_FILE = Path(__file__).with_name("video_weights.npz")

# How long things are remembered, in seconds.
_BRIEF = 0.15
_STEADY = 0.4
_LASTING = 1.0

_ARRIVAL = 0.6  # an object in front of a known backdrop counts as this much motion
_OUTLINE = 5  # grey levels a pixel
_TRACE = 1e-6  # added to what fades, since arithmetic on ever smaller floats grows slow
_DOUBTED, _TRUSTED = 0.1, 0.3  # peaks of remembered motion

_ALL, _MOVING, _LOOKS, _BOTH, _OBJECT, _NEAR = range(6)  # the cells that a colour tally counts


class Memory(NamedTuple):
    """What the shot has shown so far. Its arrays are never written to."""

    maps: Floats  # (height, width, 3): recent motion, appearance and first guess
    courses: Floats  # (height, width, 4): mean velocity (two), mean speed, mean misfit of the flow
    colours: Floats  # (6, BINS): running tallies, in the rows named above
    backdrop: Floats
    age: float = 0.0  # seconds
    active_age: float = 0.0  # those of them in which something moved
    proof: float = 0.0  # 0 while no object in view has been seen to move, 1 when one has

    @classmethod
    def first(cls, guide: Picture, looks: Floats) -> "Memory":
        nothing = np.zeros_like(looks)
        maps = cv2.merge((nothing, looks, nothing))
        courses = np.zeros((*looks.shape, 4), f32)
        return cls(maps, courses, np.zeros((6, BINS), f32), unseen_backdrop(guide))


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
    frame = _Inference(memory, seen)
    guess = combiners[0](frame.first_cues())
    estimate = combiners[1](frame.second_cues(guess))
    probability = cv2.addWeighted(estimate, frame.trust, frame.looks, 1 - frame.trust, 0)
    record(stages, "Motion", seen.motion.moving)
    record(stages, "Remembered motion", frame.moved)
    record(stages, "Change from backdrop", frame.changed)
    record(stages, "Guess with motion", guess)
    record(stages, "Object's colours", frame.object_colour)
    return probability, frame.remembered(probability)


class _Inference:
    """A copy of the memory, carried along the flow to one frame and brought up to date with it."""

    def __init__(self, memory: Memory, seen: Observation) -> None:
        self.seen = seen
        motion, elapsed = seen.motion, seen.elapsed
        self.age = memory.age + elapsed
        self.active_age = memory.active_age + elapsed * motion.activity
        self.moved, self.looks, self.recent = cv2.split(carried(memory.maps, motion.flow))
        self.across, self.down, self.speed, self.misfit = cv2.split(
            carried(memory.courses, motion.flow)
        )
        self.backdrop, (self.changed, self.unchanged) = compare_backdrop(
            memory.backdrop, seen.guide, motion
        )
        self.palette = Palette(seen.guide)
        self.colours = memory.colours * f32(1 - self._share(_LASTING)) + f32(_TRACE)
        # What the flow cannot explain was not there before, so its past is someone else's.
        self.uncovered = 0.8 * np.square(cv2.blur(motion.misfit, (3, 3)))

        # Motion fades where the backdrop shows again, and lasts where a guest still hides it.
        self.moved *= 1 - self._share(_STEADY) * np.square(np.square(self.unchanged))
        arrived = self.changed * np.minimum(self.recent, 1)
        np.maximum(self.moved, _ARRIVAL * arrived + _TRACE, out=self.moved)
        self._renew(self.moved, motion.moving, self._active_share(_BRIEF))
        self._renew(self.looks, seen.looks, 1.0 if seen.retuned else self._share(_BRIEF))
        steady = self._active_share(_STEADY)
        for mean, newest in zip((self.across, self.down), motion.heading, strict=True):
            cv2.accumulateWeighted(newest, mean, steady)
        cv2.accumulateWeighted(cv2.magnitude(*motion.heading), self.speed, steady)
        cv2.accumulateWeighted(motion.misfit, self.misfit, self._share(_LASTING))
        self.trust = ramp(peak(self.moved), _DOUBTED, _TRUSTED)

    def first_cues(self) -> Cues:
        """What moves, how steadily, and how well that agrees with what stands out."""
        motion, moved, looks = self.seen.motion, self.moved, self.looks
        grid, paint = size_of(moved), self.palette.paint
        strongly_moved, both = moved * moved, moved * looks
        self.counts = self._learn_colours(_ALL, np.ones_like(moved)) + 2
        moving_colour = paint(np.sqrt(self._learn_colours(_MOVING, strongly_moved) / self.counts))
        enclosed = barrier_distance(cv2.resize(moved, None, fx=0.5, fy=0.5)[None])[0]
        progress = cv2.blur(cv2.magnitude(self.across, self.down), (5, 5))
        agreement = (_total(strongly_moved * looks) + 0.1) / (_total(strongly_moved) + 0.1)
        return {
            "moving": motion.moving,
            "enclosed by motion": cv2.resize(enclosed, grid),
            # Water and leaves move to and fro, and no flow fits them; an object keeps its course.
            "steady course": progress / (cv2.blur(self.speed, (5, 5)) + 0.05),
            "misfit": motion.misfit,
            "misfit around": cv2.resize(coarse(self.misfit, 3), grid),
            "misfit overall": np.full_like(moved, _total(self.misfit) / moved.size),
            "motion overall": np.full_like(moved, _total(moved) / moved.size),
            "looks": np.sqrt(np.abs(looks)),
            "looks and moves": np.sqrt(np.abs(both)),
            "looks agree": np.full_like(moved, agreement),
            "moving colour": cv2.blur(moving_colour, (5, 5)),
            "likely colour": paint(np.sqrt(self._learn_colours(_BOTH, both) / self.counts)),
            "common colour": paint(np.log(self.counts)),
            "backdrop changed": self.changed,
            "backdrop unchanged": self.unchanged,
        }

    def second_cues(self, guess: Floats) -> Cues:
        """What is like the guessed object: in place, in colour and in the way it moves."""
        motion, smoother = self.seen.motion, self.seen.smoother
        grid, paint = size_of(guess), self.palette.paint
        guess = guess / (peak(guess) + 0.1)
        self._renew(self.recent, guess, self._share(_BRIEF))
        core = self.recent * self.recent
        near = np.abs(coarse(core, 7))
        near = cv2.resize(np.sqrt(near / (near.max() + 0.02)), grid)
        inside = self._learn_colours(_OBJECT, near * np.clip(2 * guess - 0.5, 0, 1))
        self.object_colour = paint((inside + 0.2) / (self._learn_colours(_NEAR, near) + 1))
        return {
            "guess": cv2.blur(guess, (5, 5)),
            "near": near,
            "object colour": paint(np.sqrt(inside / self.counts)),
            "object colour near": smoother.upsample(self.object_colour * near, 10),
            "object colour around": cv2.resize(coarse(self.object_colour, 3), grid),
            "looks by colour": paint(self._learn_colours(_LOOKS, self.looks) / self.counts),
            "moves alike": _moves_alike(motion.own, core),
            "moving": motion.moving,
            "misfit": motion.misfit,
            "backdrop changed": self.changed,
            "backdrop unchanged": self.unchanged,
        }

    def remembered(self, probability: Floats) -> Memory:
        learn_backdrop(self.backdrop, self.seen.guide, probability, self.seen.elapsed)
        # The patch that a departed object leaves in the memory has no edges in the picture.
        outlined = np.square(np.minimum(self.seen.motion.texture * f32(1 / _OUTLINE), 1))
        return Memory(
            cv2.merge((self.moved, self.looks, self.recent)),
            cv2.merge((self.across, self.down, self.speed, self.misfit)),
            self.colours,
            self.backdrop,
            self.age,
            self.active_age,
            ramp(peak(self.moved * probability * outlined), _DOUBTED, _TRUSTED),
        )

    def _share(self, span: float) -> float:
        """This frame's weight in a mean that fades over `span` seconds and began with the shot."""
        return expm1(-self.seen.elapsed / span) / expm1(-(self.age + 1e-9) / span)

    def _active_share(self, span: float) -> float:
        """Likewise, by a clock that runs only while something moves: what stops is remembered."""
        active = self.seen.elapsed * self.seen.motion.activity
        return expm1(-active / span) / expm1(-(self.active_age + 0.01) / span)

    def _renew(self, mean: Floats, newest: Floats, share: float) -> None:
        mean += np.maximum(self.uncovered, share) * (newest - mean)

    def _learn_colours(self, row: int, weights: Floats) -> Floats:
        self.colours[row] += self._share(_LASTING) * self.palette.tally(weights)
        return self.colours[row]


@cache
def fitted_combiners() -> tuple[Combine, Combine]:
    """The two rounds that `benchmarks/fit_video.py` saved."""
    first, second = fitted_rounds(WEIGHTS_FILE)
    return partial(combine, first), partial(combine, second)


def combine(combiner: Combiner, cues: Cues) -> Floats:
    return sigmoid(combiner.log_odds(np.array(list(cues.values()))))


def _moves_alike(own: Floats, weights: Floats) -> Floats:
    """From -1 where a cell moves with the camera to 1 where it moves with the weighted cells."""
    mass = _total(weights) + 1e-3
    across, down = (plane - _total(plane * weights) / mass for plane in own)
    from_camera, from_object = cv2.magnitude(*own), cv2.magnitude(across, down)
    return (from_camera - from_object) / (from_camera + from_object + 0.1)


def _total(values: Floats) -> float:
    return float(values.sum())
