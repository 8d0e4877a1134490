"""Which cells look alike, and how widely each look is spread over the picture.

An object's colours keep together, and the background's are everywhere (Perazzi et al., 2012).
Cells are compared with a fixed lattice of anchor cells rather than clustered, so that a small
change in the picture makes a small change in the result.
"""

import numpy as np

from ..imaging.arrays import Floats
from ..runtime.kernels import kernel
from . import grid

f32 = np.float32

_ANCHORS = np.s_[:, 2::4, 2::4]
_ON_TOP_OR_SIDE = (grid.Y < -0.85) | (abs(grid.X) > 0.85)
_MOMENTS = np.array((grid.X, grid.Y, grid.X**2, grid.Y**2, _ON_TOP_OR_SIDE), f32)


class Likeness:
    """Averages grid planes over the cells that are alike.

    `traits` is a stack of grid planes, scaled so that cells a distance of 1 apart are alike.
    """

    def __init__(self, traits: Floats) -> None:
        anchors = np.ascontiguousarray(traits[_ANCHORS]).reshape(len(traits), -1)
        self._shares = np.empty((anchors.shape[1], grid.SIDE**2), f32)
        _share_out(traits.reshape(len(traits), -1), anchors, self._shares)

    def pooled(self, planes: Floats) -> Floats:
        """For each cell, the mean of each plane over the cells like it."""
        means = np.empty((len(planes), len(self._shares)), f32)
        _anchor_means(self._shares, planes.reshape(len(planes), -1), means)
        return grid.mixed(means, self._shares).reshape(planes.shape)

    def spread(self) -> Floats:
        """Five planes about the cells like each cell: their spread across and down, their share
        on the top and side borders, their mean height, and how far out they lie."""
        pooled = self.pooled(_MOMENTS)
        spread = np.empty_like(pooled)
        spread[:2], spread[2] = pooled[2:4] - pooled[:2] ** 2, pooled[4]
        np.sqrt(np.abs(spread[:3]), out=spread[:3])
        spread[3], spread[4] = pooled[1], grid.standardized(pooled[2] + pooled[3], 0.01)
        return spread


@kernel
def _share_out(traits: Floats, anchors: Floats, shares: Floats) -> None:
    """Divide every cell among the anchors, by (1 + distance² / 4)⁻⁴: a Gaussian with a tail."""
    total = np.zeros(traits.shape[1], f32)
    for anchor in range(len(shares)):
        share = shares[anchor]
        share[:] = 4
        for trait in range(len(traits)):
            values, centre = traits[trait], anchors[trait, anchor]
            for i in range(share.size):
                share[i] += (values[i] - centre) * (values[i] - centre)
        for i in range(share.size):
            squared = share[i] * share[i]
            share[i] = f32(256) / (squared * squared)
            total[i] += share[i]
    for i in range(total.size):
        total[i] = f32(1) / total[i]
    for anchor in range(len(shares)):
        share = shares[anchor]
        for i in range(share.size):
            share[i] *= total[i]


@kernel
def _anchor_means(shares: Floats, rows: Floats, means: Floats) -> None:
    for anchor in range(len(shares)):
        share, mass = shares[anchor], f32(0)
        for i in range(share.size):
            mass += share[i]
        for row in range(len(rows)):
            values, total = rows[row], f32(0)
            for i in range(share.size):
                total += share[i] * values[i]
            means[row, anchor] = total / mass
