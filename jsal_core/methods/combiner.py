"""The fitted part of fusion: for each round, one small hidden layer applied to every cell."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..imaging.arrays import Floats
from .grid import mixed

WEIGHTS_FILE = Path(__file__).with_name("fusion_weights.npz")


class Combiner(NamedTuple):
    """Turns a cell's cues into the log-odds that it belongs to the object."""

    hidden: Floats  # (units, cues)
    hidden_bias: Floats  # (units,)
    output: Floats  # (1, units)
    output_bias: Floats  # (1,)

    def log_odds(self, cues: Floats) -> Floats:
        """One plane from a stack of cue planes."""
        if len(cues) != self.hidden.shape[1]:
            raise ValueError(f"weights fitted to {self.hidden.shape[1]} cues, not {len(cues)}")
        units = mixed(self.hidden, cues)
        units += self.hidden_bias[:, None, None]
        return mixed(self.output, np.maximum(units, 0, out=units))[0] + self.output_bias


@cache
def fitted_rounds(path: Path = WEIGHTS_FILE) -> tuple[Combiner, Combiner]:
    """The combiners that `save_rounds` wrote; by default, those for a single picture."""
    with np.load(path) as stored:
        first, second = (
            Combiner(*(stored[f"{field}_{index}"] for field in Combiner._fields))
            for index in range(2)
        )
    return first, second


def save_rounds(rounds: Sequence[Combiner], path: Path) -> None:
    arrays = {
        f"{field}_{index}": array
        for index, combiner in enumerate(rounds)
        for field, array in combiner._asdict().items()
    }
    np.savez(path, **arrays)


def sigmoid(log_odds: Floats) -> Floats:
    """Log-odds as a probability. Unlike exp, tanh cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)
