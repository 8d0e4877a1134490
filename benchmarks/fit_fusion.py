"""Fit fusion's weights to pictures with masks, or cross-validate the fit.

    python benchmarks/fit_fusion.py PICTURES MASKS             # rewrites the weights file
    python benchmarks/fit_fusion.py PICTURES MASKS --validate  # scores on unseen pictures
    python benchmarks/fit_fusion.py PICTURES MASKS --ablate    # and again without each cue

Everything is seeded. A mask has its picture's stem and is white on the object.
"""

import argparse
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from jsal_core import Settings
from jsal_core.colour import to_lab
from jsal_core.estimators import grid
from jsal_core.estimators.combiner import WEIGHTS_FILE, Combiner, save_rounds, sigmoid
from jsal_core.estimators.cues import Scene, stacked
from jsal_core.estimators.fusion import GUIDE_SIDE, appearance, finish, survey
from jsal_core.pictures import Bytes, Floats, Picture, limited, resized, shrunk, size_of

f32 = np.float32

SETTINGS = Settings(method="fusion")
VARIANTS = 12  # of each picture
CELLS = 256  # drawn from each variant
FOLDS = 3
UNITS = 24
STEPS = 4000
BATCH = 16  # variants
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.1
CUE_JITTER = 0.1  # standard deviations, the same for a whole variant
F_WEIGHT = 3  # of a picture's F-measure in the loss, beside its cross-entropy
BETA_SQUARED = 0.3

Labelled = tuple[Picture, Bytes]


@dataclass(frozen=True)
class Example:
    """A variant of a picture, and the cells of it that are learnt from."""

    source: int
    guide: Picture
    cells: NDArray[np.intp]
    truth: Floats

    def scene(self) -> Scene:
        return survey(self.guide, self.guide, to_lab(self.guide), SETTINGS)

    def rows(self, planes: Floats) -> Floats:
        return planes.reshape(len(planes), -1).T[self.cells]


def varied(picture: Picture, mask: Bytes, random: Generator) -> Labelled:
    """The picture cropped, mirrored, stretched and recoloured at random."""
    height, width = mask.shape
    top, bottom, left, right = random.uniform(0, 0.25, 4) * (random.random(4) < 0.5)
    rows = np.flatnonzero(mask.any(axis=1))
    if rows.size and random.random() < 0.25:  # cut by the bottom edge, as before a webcam
        bottom = min(0.5, 1 - np.quantile(rows, random.uniform(0.5, 0.9)) / height)
    kept = np.s_[
        int(top * height) : height - int(bottom * height),
        int(left * width) : width - int(right * width),
    ]
    picture, mask = picture[kept], mask[kept]
    if random.random() < 0.5:
        picture, mask = picture[:, ::-1], mask[:, ::-1]
    size = limited((round(mask.shape[1] * random.uniform(0.9, 1.3)), len(mask)), GUIDE_SIDE)
    colours = shrunk(np.ascontiguousarray(picture), size).astype(f32)
    grey = colours.mean(axis=2, keepdims=True)
    colours = grey + (colours - grey) * random.uniform(0.6, 1.2)
    colours *= random.uniform(0.7, 1.15) * random.uniform(0.94, 1.06, 3)
    colours += random.normal(0, random.uniform(0, 1.5), colours.shape)
    return np.clip(np.rint(colours), 0, 255).astype(np.uint8), mask


def examples_of(data: list[Labelled]) -> Iterator[Example]:
    random = np.random.default_rng(0)
    for source, original in enumerate(data):
        for variant in range(VARIANTS):
            picture, mask = varied(*original, random) if variant else original
            cells = random.choice(grid.SIDE**2, CELLS, replace=False)
            truth = grid.on_grid((mask > 127).astype(f32)).ravel()[cells]
            guide = shrunk(picture, limited(size_of(picture), GUIDE_SIDE))
            yield Example(source, guide, cells, truth)


def loss_gradient(guess: Floats, truth: Floats) -> Floats:
    """By each cell's log-odds, for (variants, cells) of probabilities.

    Cross-entropy alone favours large objects; the soft F-measure counts every picture once.
    """
    total = (guess + BETA_SQUARED * truth).sum(axis=1, keepdims=True) + 1
    measure = ((1 + BETA_SQUARED) * (guess * truth).sum(axis=1, keepdims=True) + 1) / total
    of_measure = ((1 + BETA_SQUARED) * truth - measure) / total * guess * (1 - guess)
    return ((guess - truth) / CELLS - F_WEIGHT * of_measure) / len(guess)


def fit_round(cues: Floats, truth: Floats, used: NDArray[np.bool_], seed: int) -> Combiner:
    """AdamW on (variants, cells, cues). The cues that are not `used` get no weight."""
    random = np.random.default_rng(seed)
    count = cues.shape[2]
    mean = cues[::5].mean(axis=(0, 1), dtype=float).astype(f32)
    scale = (used / (cues[::5].std(axis=(0, 1), dtype=float) + 1e-6)).astype(f32)
    hidden = random.normal(0, 0.5 / count**0.5, (count, UNITS)).astype(f32)
    output = random.normal(0, 0.5 / UNITS**0.5, UNITS).astype(f32)
    hidden_bias, output_bias = np.zeros(UNITS, f32), np.zeros(1, f32)
    weights = hidden, hidden_bias, output, output_bias
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in weights]
    for step in range(1, STEPS + 1):
        batch = random.integers(len(cues), size=BATCH)
        jitter = CUE_JITTER * used.astype(f32) * random.standard_normal((BATCH, 1, count), f32)
        inputs = (cues[batch] * scale + (jitter - mean * scale)).reshape(-1, count)
        units = np.maximum(inputs @ hidden + hidden_bias, 0)
        guess = sigmoid(units @ output + output_bias).reshape(BATCH, CELLS)
        error = loss_gradient(guess, truth[batch]).ravel()
        active = (units > 0) * error[:, None]
        gradients = inputs.T @ active * output, active.sum(0) * output, error @ units, error.sum()
        rate = LEARNING_RATE * min(1, step / 50) * (1 - step / STEPS)
        for array, gradient, (drift, power) in zip(weights, gradients, moments, strict=True):
            drift += 0.1 * (gradient - drift)
            power += 0.01 * (gradient * gradient - power)
            typical = np.sqrt(power / (1 - 0.99**step)) + 1e-8
            array -= rate * (drift / typical + WEIGHT_DECAY * array)
    hidden = np.ascontiguousarray(hidden.T * scale)
    return Combiner(hidden, hidden_bias - hidden @ mean, output[None], output_bias)


def fit(
    examples: list[Example], without: Collection[str] = (), seed: int = 0
) -> tuple[Combiner, Combiner]:
    """Both rounds, the second on the first one's guesses, blind to the cues named `without`."""
    truth = np.array([example.truth for example in examples])
    used = np.array([name not in without for name in plane_names(examples[0])])
    cues = np.empty((len(examples), CELLS, len(used)), f32)
    count = len(stacked(examples[0].scene().cues))
    for rows, example in zip(cues, examples, strict=True):
        rows[:, :count] = example.rows(stacked(example.scene().cues))
    first = fit_round(cues[..., :count], truth, used[:count], seed)
    for rows, example in zip(cues, examples, strict=True):
        scene = example.scene()  # again, since keeping them all would take gigabytes
        rows[:, count:] = example.rows(stacked(scene.context(first.log_odds(stacked(scene.cues)))))
    return first, fit_round(cues, truth, used, seed)


def plane_names(example: Example) -> list[str]:
    """The cue that each input of the second round belongs to."""
    scene = example.scene()
    cues = scene.cues | scene.context(np.zeros(grid.SIZE, f32))
    return [name for name, planes in cues.items() for _ in planes]
