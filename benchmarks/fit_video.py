"""Fit the two rounds that join motion with appearance, or cross-validate the fit.

    python benchmarks/fit_video.py DAVIS STILLS             # rewrites the weights file
    python benchmarks/fit_video.py DAVIS STILLS --validate  # scores on unseen sequences
    python benchmarks/fit_video.py DAVIS STILLS --ablate    # and again without each group of cues

DAVIS holds videos/NAME.mp4 and masks/NAME/00000.png; STILLS holds images/ and masks/.
Everything is seeded. Refit after any change to the cues or to fusion's appearance.
"""

import argparse
from collections.abc import Collection, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import cv2
import numpy as np
from numpy.random import Generator

from jsal_core import Locator, Settings
from jsal_core.evaluation.masks import read_mask
from jsal_core.evaluation.metrics import bounding_box, mask_iou
from jsal_core.evaluation.pairing import Case, open_data_set
from jsal_core.imaging.arrays import Floats, size_of
from jsal_core.methods.combiner import Combiner, save_rounds, sigmoid
from jsal_core.methods.video import shot
from jsal_core.methods.video.temporal import WEIGHTS_FILE, Combine, Cues, combine, infer
from staged_video import Footage, retold, sitter, visitor

f32 = np.float32

Rounds = tuple[Combine, Combine]

FOLDS = 5
SITTERS, VISITORS = 90, 90
SITTER_WEIGHT, VISITOR_WEIGHT = 0.25, 0.15  # against a real sequence
CELLS = 192  # drawn from each frame
UNITS = 8
STEPS = 3000
BATCH = 12  # frames
LEARNING_RATE = 0.03
WEIGHT_DECAY = 0.1
CUE_JITTER = 0.3  # standard deviations, the same for a whole frame
ENTROPY_WEIGHT = 0.2  # of cross-entropy in the loss, beside the soft IoU

# More of any other cue can only raise the probability, which keeps unseen footage in hand.
AGAINST = {"common colour", "backdrop unchanged"}
EITHER_WAY = {"misfit", "misfit around", "misfit overall", "motion overall", "looks agree", "near"}
GROUPS = {  # a cue is in a group if its name has one of these words
    "appearance": ("looks", "likely"),
    "colour models": ("colour",),
    "the backdrop": ("backdrop",),
    "the flow's misfit": ("misfit",),
    "course and enclosure": ("steady", "enclosed", "alike"),
}


class Clip(NamedTuple):
    fold: int
    weight: float
    frames: list[tuple[shot.Sight, float, Floats | None]]  # with time, and truth on the grid


class Samples(NamedTuple):
    """Cells drawn from many frames, for one round."""

    names: list[str]
    cues: Floats  # (frames, cells, cues)
    truth: Floats  # (frames, cells)
    areas: Floats  # (frames, cells): how much of its frame each cell stands for
    weights: Floats  # (frames,)
    folds: Floats  # (frames,)


def labelled(case: Case) -> Footage:
    for frame in case.source.frames():
        truth = read_mask(case.truth[frame.index], size_of(frame.image))
        yield frame.image, frame.time, truth * np.uint8(255)


def clip_of(footage: Footage, number: int, weight: float) -> Clip:
    frames = []
    for picture, time, mask in footage:
        sight, truth = shot.Sight.of(np.ascontiguousarray(picture), Settings()), None
        if mask is not None and mask.any():
            truth = cv2.resize(mask, size_of(sight.guide), interpolation=cv2.INTER_AREA) / f32(255)
        frames.append((sight, time, truth))
    return Clip(number % FOLDS, weight, frames)


def clips_of(cases: list[Case], stills: Path) -> Iterator[Clip]:
    random = np.random.default_rng(0)
    for number, case in enumerate(cases):
        for weight, footage in retold(list(labelled(case)), random):
            yield clip_of(footage, number, weight)
    pairs = [
        (cv2.imread(str(path)), cv2.imread(str(stills / "masks" / f"{path.stem}.png"), 0))
        for path in sorted((stills / "images").iterdir())
    ]
    pairs = [pair for pair in pairs if 10 < pair[1].mean() < 115 and len(pair[1].T) >= len(pair[1])]
    order = random.permutation(len(pairs))
    plays = [(sitter, SITTER_WEIGHT)] * SITTERS + [(visitor, VISITOR_WEIGHT)] * VISITORS
    for number, (play, weight) in enumerate(plays):
        own, other = (pairs[order[place % len(order)]] for place in (number, -1 - number))
        yield clip_of(play(own, other, random), number, weight)


class FirstRoundOnly:
    """Stands in for both rounds: answers with the first one's guess, and keeps the cues."""

    def __init__(self, first: Combine) -> None:
        self._first = first
        self.rounds = self._guess, self._repeat

    def _guess(self, cues: Cues) -> Floats:
        self.cues, self.guess = [cues], self._first(cues)
        return self.guess

    def _repeat(self, cues: Cues) -> Floats:
        self.cues.append(cues)
        return self.guess


def run(clip: Clip, rounds: Rounds) -> Iterator[tuple[Floats, Floats]]:
    """The probability and the truth of each labelled frame after the first."""
    memory = clip.frames[0][0].first_memory()
    for (before, then, _), (sight, now, truth) in pairwise(clip.frames):
        probability, memory = infer(memory, sight.after(before.grey, now - then), rounds)
        if truth is not None:
            yield probability, truth


def sampled(clips: list[Clip], firsts: list[Combine]) -> list[Samples]:
    """Both rounds' samples, each clip being run with the first round of its fold."""
    random, rows = np.random.default_rng(0), []
    for clip in clips:
        spy = FirstRoundOnly(firsts[clip.fold])
        for guess, truth in run(clip, spy.rounds):
            cells, areas = drawn_cells(guess, truth, random)
            cues = [np.array([cue.take(cells) for cue in group.values()]).T for group in spy.cues]
            rows.append(
                (*cues, truth.take(cells), areas, clip.weight / len(clip.frames), clip.fold)
            )
    first, second, *shared = map(np.array, zip(*rows, strict=True))
    return [Samples(list(spy.cues[0]), first, *shared), Samples(list(spy.cues[1]), second, *shared)]


def drawn_cells(guess: Floats, truth: Floats, random: Generator) -> tuple[Floats, Floats]:
    """Cells drawn mostly from the object and the mistakes, and the weights that undo that."""
    interest = 0.25 + 6 * abs(truth - guess) + 2 * cv2.blur(guess, (9, 9))
    interest += truth * (0.15 / max(truth.mean(), 0.01))
    running = np.cumsum(interest, dtype=float)
    cells = np.searchsorted(
        running, (np.arange(CELLS) + random.random(CELLS)) / CELLS * running[-1]
    )
    return cells, interest.mean() / interest.take(cells)


def loss_gradient(guess: Floats, truth: Floats, areas: Floats) -> Floats:
    """By each cell's log-odds. Both terms are relative to the union, so every frame counts once."""
    shared = (areas * guess * truth).sum(axis=1, keepdims=True)
    union = (areas * (guess + truth)).sum(axis=1, keepdims=True) - shared + 0.01
    of_iou = (shared / union * (1 - truth) - truth) * guess * (1 - guess)
    return areas / union * (of_iou + ENTROPY_WEIGHT * (guess - truth)) / len(guess)


def fit_round(samples: Samples, held_out: int | None, without: Collection[str]) -> Combiner:
    """AdamW, with half the units for the object and half against, each monotonic in the cues."""
    random = np.random.default_rng(0)
    names, cues, truth, areas, chances, folds = samples
    chances = chances * (folds != held_out)
    batches = random.choice(len(cues), (STEPS, BATCH), p=chances / chances.sum())
    some = cues[batches[:100].ravel()].reshape(-1, len(names)).astype(float)
    used = np.array([not any(word in name for word in without) for name in names])
    mean, scale = some.mean(axis=0).astype(f32), (used / (some.std(axis=0) + 0.01)).astype(f32)
    sides = np.resize(f32([1, -1]), UNITS)
    signs = np.outer([-1 if name in AGAINST else name not in EITHER_WAY for name in names], sides)
    hidden = random.normal(0, (0.3 / len(names)) ** 0.5, signs.shape).astype(f32)
    output = sides * abs(random.normal(0, (0.3 / UNITS) ** 0.5, UNITS)).astype(f32)
    hidden_bias, output_bias = np.zeros(UNITS, f32), np.zeros(1, f32)
    weights = hidden, hidden_bias, output, output_bias
    moments = [(np.zeros_like(array), np.zeros_like(array)) for array in weights]
    for step, batch in enumerate(batches, 1):
        jitter = used * (CUE_JITTER * random.standard_normal((BATCH, 1, len(names)), f32))
        inputs = (cues[batch] * scale + (jitter - mean * scale)).reshape(-1, len(names))
        units = np.maximum(inputs @ hidden + hidden_bias, 0)
        guess = sigmoid(units @ output + output_bias).reshape(BATCH, CELLS)
        error = loss_gradient(guess, truth[batch], areas[batch]).ravel()
        active = (units > 0) * error[:, None]
        gradients = inputs.T @ active * output, active.sum(0) * output, error @ units, error.sum()
        rate = LEARNING_RATE * min(step / 30, 1 - step / STEPS)
        decays = WEIGHT_DECAY, 0, WEIGHT_DECAY, 0
        for array, gradient, decay, (drift, power) in zip(
            weights, gradients, decays, moments, strict=True
        ):
            drift += 0.1 * (gradient - drift)
            power += 0.01 * (gradient * gradient - power)
            array -= rate * (drift / (np.sqrt(power / (1 - 0.99**step)) + 1e-8) + decay * array)
        hidden[hidden * signs < 0] = 0
        output[output * sides < 0] = 0
    hidden = np.ascontiguousarray(hidden.T * scale)
    return Combiner(hidden, hidden_bias - hidden @ mean, output[None], output_bias)


def by_fold(samples: Samples, without: Collection[str] = ()) -> list[Combine]:
    """For each fold, a round fitted to the others."""
    return [partial(combine, fit_round(samples, fold, without)) for fold in range(FOLDS)]


def davis_scores(cases: list[Case], rounds: list[Rounds]) -> Floats:
    """J, CorLoc and changes of the main id, of a real Locator with the fold's rounds."""
    scores = []
    for number, case in enumerate(cases):
        locator, frames, ids = Locator(), [], []
        with patch.object(shot, "fitted_combiners", return_value=rounds[number % FOLDS]):
            for picture, time, mask in labelled(case):
                result, truth = locator.update(picture, time, copy=False), mask > 0
                ids += [found.id for found in result.objects[:1]]
                if truth.any():
                    boxed = result.box is not None and result.box.iou(bounding_box(truth)) > 0.5
                    frames.append((mask_iou(result.mask, truth), boxed))
        scores.append((*np.mean(frames, axis=0), np.count_nonzero(np.diff(ids))))
    return np.mean(scores, axis=0)


def staged_score(clips: list[Clip], rounds: list[Rounds]) -> float:
    """The mean IoU of the map's upper half, on the grid."""
    scores = []
    for clip in clips:
        frames = [
            mask_iou(found > 0.5, truth > 0.5) for found, truth in run(clip, rounds[clip.fold])
        ]
        scores += [np.mean(frames)] if frames else []
    return float(np.mean(scores))


def report(title: str, cases: list[Case], clips: list[Clip], rounds: list[Rounds]) -> None:
    staged = clips[-SITTERS - VISITORS :]
    sitters, visitors = (staged_score(c[::2], rounds) for c in (staged[:SITTERS], staged[SITTERS:]))
    j, corloc, changes = davis_scores(cases, rounds)
    print(f"{title:29} J {j:.3f}  CorLoc {corloc:.3f}  id changes {changes:.2f}", end="  ")
    print(f"sitters {sitters:.3f}  visitors {visitors:.3f}", flush=True)


def ablate(cases: list[Case], clips: list[Clip], first: Samples) -> None:
    plain = FirstRoundOnly(lambda cues: cues["looks"] ** 2)
    report("appearance alone", cases, clips, [plain.rounds] * FOLDS)
    report(
        "the first round alone", cases, clips, [FirstRoundOnly(f).rounds for f in by_fold(first)]
    )
    for title, words in GROUPS.items():
        firsts = by_fold(first, words)
        seconds = by_fold(sampled(clips, firsts)[1], words)
        report(f"without {title}", cases, clips, list(zip(firsts, seconds, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("davis", type=Path)
    parser.add_argument("stills", type=Path)
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--ablate", action="store_true")
    arguments = parser.parse_args()
    cases = list(open_data_set(arguments.davis / "videos", arguments.davis / "masks").cases)
    clips = list(clips_of(cases, arguments.stills))
    # The backdrop depends on the answers, so a rough first round is fitted only to gather samples.
    rough = sampled(clips, [lambda cues: np.minimum(cues["looks and moves"], 1)] * FOLDS)[0]
    first, second = sampled(clips, by_fold(rough))
    if arguments.validate or arguments.ablate:
        report("all cues", cases, clips, list(zip(by_fold(first), by_fold(second), strict=True)))
    else:
        save_rounds([fit_round(samples, None, ()) for samples in (first, second)], WEIGHTS_FILE)
    if arguments.ablate:
        ablate(cases, clips, first)


if __name__ == "__main__":
    main()
