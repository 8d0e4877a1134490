"""How unlike each of the four borders a cell is (Zhang et al., 2015).

The borders are kept apart, so that an object which touches one still differs from the others.
"""

import numpy as np

from ..imaging.arrays import Floats
from . import grid

_DEPTH = 3  # cells
_LEAST_VARIANCE = 4  # keeps a plain border from making every speck look foreign
_STRIPS = np.array(
    [np.flatnonzero(axis < axis.min() + (2 * _DEPTH - 1) / grid.SIDE)
     for axis in (grid.Y, -grid.Y, grid.X, -grid.X)]
)  # fmt: skip


def border_contrast(traits: Floats) -> Floats:
    """Four grid planes in 0..1: the log Mahalanobis distance of a stack of `traits` from the
    top, the bottom, the more alike side and the less alike side."""
    cells = traits.reshape(len(traits), -1)
    strips = cells[:, _STRIPS].transpose(1, 0, 2).astype(np.float64)
    means = strips.mean(axis=2, keepdims=True)
    strips -= means
    covariances = strips @ strips.mT / strips.shape[2] + _LEAST_VARIANCE * np.eye(len(traits))
    whitening = np.linalg.inv(np.linalg.cholesky(covariances))
    whitened = whitening.astype(np.float32) @ cells
    whitened -= (whitening @ means).astype(np.float32)
    contrast = np.log(1 + np.einsum("btc,btc->bc", whitened, whitened))
    contrast[2:] = np.minimum(*contrast[2:]), np.maximum(*contrast[2:])
    contrast /= contrast.max(axis=1, keepdims=True) + 0.1
    return contrast.reshape(4, *grid.SIZE)
