"""Texture: how much fine detail each cell of the grid holds. Objects are mostly in focus."""

import numpy as np

from ..imaging.arrays import Floats
from ..runtime.kernels import kernel
from . import grid


def texture(lab: Floats) -> Floats:
    """Four grid planes from CIELAB planes of any size, each log(1 + a mean absolute change).

    They are the change of lightness across and down, its Laplacian, and the change of chroma.
    """
    energy = np.zeros((4, *grid.SIZE), np.float32)
    if min(lab.shape[1:]) > 2:
        _mean_changes(lab, energy)
    energy += 1
    return np.log(energy, out=energy)


@kernel
def _span(cell: int, cells: int, length: int) -> tuple[int, int]:
    """The pixels that a cell covers along one axis: at least one."""
    start = cell * length // cells
    return start, max(start + 1, (cell + 1) * length // cells)


@kernel
def _mean_changes(lab: Floats, energy: Floats) -> None:
    kinds, rows, columns = energy.shape
    height, width = lab.shape[1] - 2, lab.shape[2] - 2  # of the pixels with four neighbours
    sums = np.empty((kinds, width), np.float32)
    across, down, curvature, chroma = sums[0], sums[1], sums[2], sums[3]
    for row in range(rows):
        top, bottom = _span(row, rows, height)
        sums[:] = 0
        for y in range(top, bottom):
            above, here, below = lab[0, y], lab[0, y + 1], lab[0, y + 2]
            for x in range(width):
                across[x] += abs(here[x + 2] - here[x])
                down[x] += abs(below[x + 1] - above[x + 1])
            for x in range(width):
                around = here[x] + here[x + 2] + above[x + 1] + below[x + 1]
                curvature[x] += abs(around - np.float32(4) * here[x + 1])
            for plane in range(1, 3):
                above, here, below = lab[plane, y], lab[plane, y + 1], lab[plane, y + 2]
                for x in range(width):
                    chroma[x] += abs(here[x + 2] - here[x]) + abs(below[x + 1] - above[x + 1])
        for column in range(columns):
            left, right = _span(column, columns, width)
            share = np.float32(1 / ((bottom - top) * (right - left)))
            for x in range(left, right):
                for kind in range(kinds):
                    energy[kind, row, column] += share * sums[kind, np.uint64(x)]
