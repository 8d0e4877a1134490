"""Fit fusion's weights to pictures with masks, or cross-validate the fit.

    python benchmarks/fit_fusion.py PICTURES MASKS             # rewrites the weights file
    python benchmarks/fit_fusion.py PICTURES MASKS --validate  # scores on unseen pictures
    python benchmarks/fit_fusion.py PICTURES MASKS --ablate    # and again without each cue

Everything is seeded. It takes about 8 MB of memory a picture. A mask is a PNG file with its
picture's stem, and is white on the object.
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
from jsal_core.evaluation.masks import read_mask
from jsal_core.evaluation.metrics import BETA_SQUARED, f_measure, score_map
from jsal_core.imaging.arrays import Bytes, Floats, Picture, size_of
from jsal_core.imaging.colour import to_lab
from jsal_core.imaging.resizing import limited, resized, shrunk
from jsal_core.imaging.smoother import Smoother
from jsal_core.media.stills import read_picture
from jsal_core.methods import grid
from jsal_core.methods.combiner import WEIGHTS_FILE, Combiner, save_rounds, sigmoid
from jsal_core.methods.cues import Cues, Scene, stacked
from jsal_core.methods.fusion import GUIDE_SIDE, appearance, finish

f32 = np.float32

SETTINGS = Settings(method="fusion")
VARIED, STAGED = 11, 2  # variants of each picture, beside itself
CELLS = 256  # drawn from each variant
FOLDS = 3
UNITS = 24
STEPS = 6000
BATCH = 16  # variants
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.1
CUE_JITTER = 0.1  # standard deviations, the same for a whole variant
F_WEIGHT = 3  # of a picture's F-measure in the loss, beside its cross-entropy

Labelled = tuple[Picture, Bytes]
Rounds = tuple[Combiner, Combiner]


@dataclass(frozen=True)
class Example:
    """A variant of a picture, and the cells of it that are learnt from."""

    source: int
    scene: Scene
    cells: NDArray[np.intp]
    truth: Floats

    def rows(self, cues: Cues) -> Floats:
        planes = stacked(cues)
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
    return noisy(colours, random), mask


def staged(picture: Picture, mask: Bytes, random: Generator) -> Labelled:
    """Up to three copies of the object, or of its silhouette, anywhere on a plain backdrop.

    Photographers centre one large object; a fixed camera sees none, or several small ones.
    """
    width, height = size = GUIDE_SIDE, int(random.integers(72, GUIDE_SIDE))
    shading = random.normal(0, random.uniform(0, 25), (*random.integers(1, 4, 2), 1))
    backdrop = random.uniform(0, 255) + random.normal(0, 20, 3) + shading
    colours, truth = resized(backdrop.astype(f32), size), np.zeros((height, width), f32)
    x, y, across, down = cv2.boundingRect(mask)
    box = np.s_[y : y + down, x : x + across]
    silhouettes = random.random() < 0.4
    for _ in range(random.choice((0, 1, 1, 1, 2, 2, 3)) if across else 0):
        small = limited((across, down), round(height * 0.1 * 8 ** random.random()))
        cover = cv2.resize(mask[box] / f32(255), small, interpolation=cv2.INTER_AREA)
        paint = random.uniform(0, 255, 3) if silhouettes else shrunk(picture[box].copy(), small)
        left, top = random.integers(width - small[0]), random.integers(height - small[1])
        place = np.s_[top : top + small[1], left : left + small[0]]
        colours[place] += cover[..., None] * (paint - colours[place])
        truth[place] = np.maximum(truth[place], cover)
    return noisy(colours, random), cv2.convertScaleAbs(truth, alpha=255)


def noisy(colours: Floats, random: Generator) -> Picture:
    colours = colours + random.normal(0, max(0, random.uniform(-0.5, 1.5)), colours.shape)
    return np.clip(np.rint(colours), 0, 255).astype(np.uint8)


def examples_of(data: list[Labelled]) -> Iterator[Example]:
    random = np.random.default_rng(0)
    for source, original in enumerate(data):
        variants = [vary(*original, random) for vary in [varied] * VARIED + [staged] * STAGED]
        for picture, mask in (original, *variants):
            cells = random.choice(grid.SIDE**2, CELLS, replace=False)
            shares = cv2.resize(mask / f32(255), grid.SIZE, interpolation=cv2.INTER_AREA)
            truth = shares.ravel()[cells]
            guide = shrunk(picture, limited(size_of(picture), GUIDE_SIDE))
            scene = Scene(guide, guide, to_lab(guide), Smoother(guide), SETTINGS)
            yield Example(source, scene, cells, truth)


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


def fit(examples: list[Example], without: Collection[str] = (), seed: int = 0) -> Rounds:
    """Both rounds, the second on the first one's guesses, blind to the cues named `without`."""
    truth = np.array([example.truth for example in examples])
    used = np.array([name not in without for name in plane_names(examples[0].scene)])
    cues = np.array([example.rows(example.scene.cues) for example in examples])
    first = fit_round(cues, truth, used[: cues.shape[2]], seed)
    context = [
        example.rows(example.scene.context(first.log_odds(stacked(example.scene.cues))))
        for example in examples
    ]
    return first, fit_round(np.concatenate((cues, context), axis=2), truth, used, seed)


def plane_names(scene: Scene) -> list[str]:
    """The cue that each input of the second round belongs to."""
    cues = scene.cues | scene.context(np.zeros(grid.SIZE, f32))
    return [name for name, planes in cues.items() for _ in planes]


def validate(
    data: list[Labelled], examples: list[Example], without: Collection[str] = (), seed: int = 0
) -> str:
    """Table cells with the scores of every picture under weights fitted to the other folds."""
    scores = []
    for fold in range(FOLDS):
        rounds = fit([each for each in examples if each.source % FOLDS != fold], without, seed)
        for picture, mask in data[fold::FOLDS]:
            probability = appearance(picture, SETTINGS, rounds=rounds).probability
            saliency = resized(finish(probability, picture, SETTINGS), size_of(picture))
            scores.append(score_map(saliency, mask > 0))
    adaptive_f, mae, precision, recall = (
        np.mean([getattr(score, name) for score in scores], axis=0)
        for name in ("adaptive_f", "mae", "precision", "recall")
    )
    return f"{adaptive_f:.3f} | {f_measure(precision, recall).max():.3f} | {mae:.3f}"


def read_data(pictures: Path, masks: Path) -> Iterator[Labelled]:
    for path in sorted(pictures.iterdir()):
        picture = read_picture(path)
        mask = read_mask(masks / f"{path.stem}.png", size_of(picture))
        yield picture, mask * np.uint8(255)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pictures", type=Path)
    parser.add_argument("masks", type=Path)
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--ablate", action="store_true")
    arguments = parser.parse_args()
    data = list(read_data(arguments.pictures, arguments.masks))
    examples = list(examples_of(data))
    if not (arguments.validate or arguments.ablate):
        save_rounds(fit(examples), WEIGHTS_FILE)
        print(f"wrote {WEIGHTS_FILE}")
        return
    print("| Cues | adaptive F | max F | MAE |\n|---|---|---|---|")
    print(f"| all | {validate(data, examples)} |", flush=True)
    if arguments.ablate:
        print(f"| all, another seed | {validate(data, examples, seed=1)} |", flush=True)
        scene = examples[0].scene
        ablations = {name: {name} for name in scene.cues}
        ablations["context"] = set(plane_names(scene)) - set(scene.cues)
        for name, without in ablations.items():
            print(f"| without {name} | {validate(data, examples, without)} |", flush=True)


if __name__ == "__main__":
    main()
