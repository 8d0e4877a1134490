"""The square grid of cells that every picture is stretched onto for fusion's cues.

One size for all means that the cost is fixed and that no cue meets a picture too thin for it.
"""

import cv2
import numpy as np

from ..imaging.arrays import Floats
from ..runtime.kernels import kernel

SIDE = 32
SIZE = (SIDE, SIDE)
# Each cell's centre, from -1 at the top or left to 1 at the bottom or right.
Y, X = (np.indices(SIZE, np.float32) + np.float32(0.5)) * np.float32(2 / SIDE) - np.float32(1)


def _gaussian(sigma: float) -> Floats:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(SIDE), np.arange(SIDE)) / sigma) ** 2)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


# As matrices, which blur a stack of planes in two calls and assume nothing beyond the edge.
NARROW, WIDE = _gaussian(1.5), _gaussian(4)


def blurred(planes: Floats, gaussian: Floats) -> Floats:
    return gaussian @ planes @ gaussian.T


def relative(plane: Floats, faintest: float) -> Floats:
    """`plane` stretched to 0..1; a range under about `faintest` is not stretched as far."""
    low, high = cv2.minMaxLoc(plane)[:2]
    return (plane - low) * (1 / (high - low + faintest))


def standardized(plane: Floats, faintest: float) -> Floats:
    """`plane` in standard deviations from its mean; those under `faintest` are not stretched."""
    mean, deviation = cv2.meanStdDev(plane)
    return (plane - mean.item()) * (1 / (deviation.item() + faintest))


def mixed(weights: Floats, planes: Floats) -> Floats:
    """The matrix product of (outputs, inputs) weights and a stack of input planes.

    BLAS would start threads for these sizes, which costs more than the product.
    """
    mixes = np.zeros((len(weights), *planes.shape[1:]), np.float32)
    _mix(weights, planes.reshape(len(planes), -1), mixes.reshape(len(weights), -1))
    return mixes


@kernel
def _mix(weights: Floats, rows: Floats, mixes: Floats) -> None:
    fours = len(rows) // 4 * 4
    for output in range(len(mixes)):
        total, shares = mixes[output], weights[output]
        # Four rows at a time, or storing the running total takes longer than the arithmetic.
        for k in range(0, fours, 4):
            a, b, c, d = rows[k], rows[k + 1], rows[k + 2], rows[k + 3]
            of_a, of_b, of_c, of_d = shares[k], shares[k + 1], shares[k + 2], shares[k + 3]
            for i in range(total.size):
                total[i] += of_a * a[i] + of_b * b[i] + of_c * c[i] + of_d * d[i]
        for k in range(fours, len(rows)):
            a, of_a = rows[k], shares[k]
            for i in range(total.size):
                total[i] += of_a * a[i]
