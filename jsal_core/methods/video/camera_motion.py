"""The part of the flow that is the camera's own: one quadratic surface, fitted robustly."""

from functools import lru_cache

import numpy as np

from ...imaging.arrays import Floats, Size, size_of
from .flow import Flow
from .motion_grid import centred

_ROUNDS = 3
_SAMPLED = np.s_[..., 1::4, 1::4]
_QUANTILES = (np.arange(255) + 0.5) / 255
_RIDGE = np.diag([1e-3] * 3 + [3] * 3)  # the surface bends only on good evidence
_FINEST_SPREAD = 0.02  # cells; the flow is never better than this


def camera_flow(flow: Flow, looks: Floats) -> Floats:
    """The flow that a scene with no moving object would have had."""
    terms, sampled_terms, border_weight = _design(size_of(flow.texture))
    vectors = flow.vectors[_SAMPLED].reshape(2, -1)
    texture = flow.texture[_SAMPLED].ravel()
    # Flow on a flat wall is a guess, and what is central or stands out is probably the object.
    prior = border_weight * (texture + 0.3) / (texture + 3) * (1.1 - looks[_SAMPLED].ravel())
    # The medians are of cells drawn in proportion to that prior.
    running = np.cumsum(prior)
    drawn = np.searchsorted(running, _QUANTILES * running[-1])
    middle = drawn.size // 2
    fitted = np.partition(vectors[:, drawn], middle)[:, middle, None]
    for _ in range(_ROUNDS):
        errors = np.square(vectors - fitted).sum(axis=0)
        spread = 1.5 * np.partition(errors[drawn], middle)[middle] ** 0.5 + _FINEST_SPREAD
        weighted = sampled_terms * (prior / np.square(1 + errors / spread**2))  # Geman-McClure
        surface = np.linalg.solve(weighted @ sampled_terms.T + _RIDGE, weighted @ vectors.T).T
        surface = surface.astype(np.float32)
        fitted = surface @ sampled_terms
    return (surface @ terms).reshape(flow.vectors.shape)


@lru_cache(maxsize=4)
def _design(grid: Size) -> tuple[Floats, Floats, Floats]:
    x, y = centred(grid)
    terms = np.stack((np.ones_like(x), x, y, x * x, x * y, y * y))
    border_weight = 0.15 + np.maximum(x * x, y * y)
    return terms.reshape(6, -1), terms[_SAMPLED].reshape(6, -1), border_weight[_SAMPLED].ravel()
