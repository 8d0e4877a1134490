"""The part of the flow that the camera causes: one quadratic surface, fitted robustly."""

from functools import lru_cache

import cv2
import numpy as np

from ...imaging.arrays import Floats, Size, size_of
from .flow import Flow
from .grid import positions, sigmoid

_ROUNDS = 3
_SAMPLED = np.s_[..., 1::4, 1::4]
_QUANTILES = (np.arange(255) + 0.5) / 255
_RIDGE = np.diag([1e-3] * 3 + [3] * 3)  # the surface bends only on good evidence
_LEAST_SPREAD = 0.02  # cells; the flow is never more accurate than this
_LEAST_MOVEMENT = 0.05  # cells; a smaller mean is noise, and would blur the background model


def camera_flow(flow: Flow, object_log_odds: Floats) -> Floats:
    """The flow that the scene would have with no moving object. Zero for a fixed camera."""
    terms, sampled_terms, border_weight = _design(size_of(flow.texture))
    vectors = flow.vectors[_SAMPLED].reshape(2, -1)
    texture = flow.texture[_SAMPLED].ravel()
    # Flow on a flat wall or a side bar is unreliable, and the centre is often the object.
    prior = border_weight * (texture + 0.02) / (texture + 3)
    prior *= 1.03 - sigmoid(object_log_odds[_SAMPLED]).ravel()
    # The medians are of cells drawn in proportion to that prior.
    running = np.cumsum(prior)
    drawn = np.searchsorted(running, _QUANTILES * running[-1])
    middle = drawn.size // 2
    fitted = np.partition(vectors[:, drawn], middle)[:, middle, None]
    for _ in range(_ROUNDS):
        errors = np.square(vectors - fitted).sum(axis=0)
        spread = 1.5 * np.partition(errors[drawn], middle)[middle] ** 0.5 + _LEAST_SPREAD
        weighted = sampled_terms * (prior / np.square(1 + errors / spread**2))  # Geman-McClure
        normal = weighted @ sampled_terms.T + _RIDGE
        surface = cv2.solve(normal, (weighted @ vectors.T).astype(float))[1].T.astype(np.float32)
        fitted = surface @ sampled_terms
    if np.abs(fitted[:, drawn]).mean() < _LEAST_MOVEMENT:
        return np.zeros_like(flow.vectors)
    return (surface @ terms).reshape(flow.vectors.shape)


@lru_cache(maxsize=8)
def _design(grid: Size) -> tuple[Floats, Floats, Floats]:
    x, y = (2 * positions(grid) + 1) / np.array(grid, np.float32)[:, None, None] - 1
    terms = np.stack((np.ones_like(x), x, y, x * x, x * y, y * y))
    border_weight = 0.15 + np.maximum(x * x, y * y)
    return terms.reshape(6, -1), terms[_SAMPLED].reshape(6, -1), border_weight[_SAMPLED].ravel()
