"""JSAL-patch: the reconstruction error from the border's principal components (Lie, 2018)."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ..imaging.arrays import Floats, Picture
from ..imaging.colour import to_hsv, to_lab
from ..imaging.resizing import shrunk
from ..imaging.smoother import Smoother
from ..runtime.kernels import kernel
from ..settings import Settings
from .stages import Stages, record
from .thesis import linear_algebra_lock

SIDE = 64
_PATCH = 8
_GRID = SIDE // _PATCH
_ON_BORDER = np.pad(np.zeros((_GRID - 2, _GRID - 2), bool), 1, constant_values=True)
_BORDER = np.flatnonzero(_ON_BORDER)
SCALES = {1: (32,), 2: (16, 64), 3: (16, 32, 64), 4: (16, 32, 64, 128)}
# Components this much weaker than the strongest are rounding error, as on a flat border.
_NEGLIGIBLE = 1e-6


def patch_guide(picture: Picture, settings: Settings) -> Picture:
    """The picture as the largest square that `scales` needs."""
    side = max(SIDE, *SCALES[settings.scales])
    return shrunk(picture, (side, side))


def patch_estimate(guide: Picture, settings: Settings, stages: Stages | None = None) -> Floats:
    """The residual, joint-upsampled through `scales` squares and not yet normalized."""
    return patch_estimate_through(SCALES[settings.scales], guide, settings.eigen_fraction, stages)


def patch_estimate_through(
    sides: Sequence[int], guide: Picture, eigen_fraction: float, stages: Stages | None = None
) -> Floats:
    """The same through any rising powers of two, up to the guide's side."""
    guides = {(side := len(guide)): guide}
    while side > min(*sides, SIDE):
        side //= 2
        guides[side] = cv2.resize(guides[2 * side], (side, side))
    estimate = patch_residual(guides[SIDE], eigen_fraction, stages)
    for side in sides:
        estimate = Smoother(guides[side]).upsample(estimate)
        record(stages, f"Upsampled to {side}", estimate)
    return estimate


def patch_residual(small: Picture, eigen_fraction: float, stages: Stages | None = None) -> Floats:
    """The 8×8 map of reconstruction errors for a 64×64 picture."""
    patches = _centred_patches(to_lab(small), to_hsv(small), _BORDER)
    basis = _principal_components(patches[_BORDER], max(1, round(eigen_fraction * _BORDER.size)))
    patches -= (patches @ basis.T) @ basis
    residual = np.sqrt(np.einsum("ij,ij->i", patches, patches)).reshape(_GRID, _GRID)
    if stages is not None:
        on_border = _ON_BORDER.repeat(_PATCH, axis=0).repeat(_PATCH, axis=1)
        record(stages, "Border patches", np.where(on_border[..., None], small, small // 4))
        record(stages, "Eigen-patches", _contact_sheet(basis))
        record(stages, "Patch residual", residual)
    return residual


@kernel
def _centred_patches(lab: Floats, hsv: Floats, border: NDArray[np.intp]) -> Floats:
    """A row for each patch: its CIELAB / 100 and HSV planes, less the border patches' mean.

    With NumPy here and OpenCV for HSV, the whole method takes 15% longer.
    """
    area = _PATCH * _PATCH
    patches = np.empty((_GRID * _GRID, 6 * area), np.float32)
    for patch in range(len(patches)):
        top, left = _PATCH * (patch // _GRID), _PATCH * (patch % _GRID)
        for plane in range(3):
            for y in range(_PATCH):
                at = plane * area + y * _PATCH
                for x in range(_PATCH):
                    patches[patch, at + x] = lab[plane, top + y, left + x] * np.float32(0.01)
                    patches[patch, at + x + 3 * area] = hsv[plane, top + y, left + x]
    total = np.zeros(6 * area, np.float32)
    for patch in border:
        for i in range(total.size):
            total[i] += patches[patch, i]
    for patch in range(len(patches)):
        for i in range(total.size):
            patches[patch, i] -= total[i] * np.float32(1 / border.size)
    return patches


def _principal_components(rows: Floats, count: int) -> Floats:
    # The 28×28 Gram matrix gives the same components as an SVD, in a quarter of the time.
    with linear_algebra_lock:
        variances, mixes = np.linalg.eigh(rows @ rows.T)
    count = min(count, int(np.count_nonzero(variances > _NEGLIGIBLE * max(variances[-1], 1))))
    kept = slice(-1, -1 - count, -1)
    return (mixes[:, kept] / np.sqrt(variances[kept])).T @ rows


def _contact_sheet(basis: Floats) -> Picture:
    """The components' CIELAB parts as colour tiles around mid-grey, strongest first."""
    columns, rows = 7, 4
    lab = np.zeros((rows * columns, _PATCH + 1, _PATCH + 1, 3), np.float32)
    for tile, component in zip(lab, basis, strict=False):
        colours = component.reshape(6, _PATCH, _PATCH)[:3].transpose(1, 2, 0)
        tile[:-1, :-1] = colours * (45 / max(np.abs(colours).max(), 1e-6)) + (50, 0, 0)
    sheet = cv2.vconcat([cv2.hconcat(list(row)) for row in np.split(lab, rows)])
    return cv2.convertScaleAbs(cv2.cvtColor(sheet, cv2.COLOR_Lab2BGR), alpha=255)
