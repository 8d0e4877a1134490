"""Other people's methods, to compare with. Each takes a BGR picture and gives a float map."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from ..imaging.arrays import Bytes, Floats, Picture, size_of
from ..imaging.resizing import limited, resized, shrunk
from .thesis import linear_algebra_lock

_LONGEST_SIDE = 400  # as in the thesis; random centre-surround's time grows with the area squared
_OPENCV: Any = cv2


def baseline_saliency(name: str, picture: Picture) -> Bytes:
    """The map of one of `BASELINE_TITLES`: uint8, min-max normalized, at the picture's size."""
    size = size_of(picture)
    estimate = cv2.patchNaNs(_BASELINES[name](shrunk(picture, limited(size, _LONGEST_SIDE))))
    span = float(np.ptp(estimate))
    scale = 255 / span if span > 1e-3 else 0  # a flat picture's varies by rounding error alone
    return resized(cv2.convertScaleAbs(estimate - estimate.min(), alpha=scale), size)


def spectral_residual(picture: Picture) -> Floats:
    """Hou and Zhang (2007), "Saliency Detection: A Spectral Residual Approach", by OpenCV."""
    return _OPENCV.saliency.StaticSaliencySpectralResidual_create().computeSaliency(picture)[1]


def fine_grained(picture: Picture) -> Floats:
    """OpenCV's other method, which the thesis does not compare with."""
    return _OPENCV.saliency.StaticSaliencyFineGrained_create().computeSaliency(picture)[1]


def frequency_tuned(picture: Picture) -> Floats:
    """Achanta et al. (2009), "Frequency-Tuned Salient Region Detection".

    Each pixel's squared distance from the picture's mean colour.
    """
    lab = _blurred_lab(picture)
    return np.square(lab - np.array(cv2.mean(lab)[:3], np.float32)).sum(axis=2)


def random_centre_surround(picture: Picture) -> Floats:
    """Vikram, Tscherepanow and Wrede (2012), "A Saliency Map Based on Sampling an Image into
    Random Rectangular Regions of Interest".

    In each of many random rectangles, every pixel adds its difference from the rectangle's mean.
    """
    lab, (width, height) = _blurred_lab(picture), size_of(picture)
    total, rng = np.zeros_like(lab), np.random.default_rng(0)
    corners = np.sort(rng.integers((width, height), size=(width * height // 50, 2, 2)), axis=1)
    for (left, top), (right, bottom) in corners.tolist():
        part = np.s_[top : bottom + 1, left : right + 1]
        total[part] += cv2.absdiff(lab[part], cv2.mean(lab[part]))  # type: ignore[call-overload]
    norm = np.linalg.norm(total, axis=2)
    # OpenCV has so large a median only for bytes.
    levels = cv2.convertScaleAbs(norm, alpha=255 / max(float(norm.max()), 1))
    return cv2.medianBlur(levels, 11).astype(np.float32)


def absorbing_markov_chain(picture: Picture) -> Floats:
    """Jiang et al. (2013), "Saliency Detection via Absorbing Markov Chain", without its last step.

    The expected number of steps that a random walk over superpixels takes to reach the border.
    """
    lab = _blurred_lab(picture)
    labels = _superpixels(lab, 250)
    flat, count = labels.ravel(), labels.max() + 1
    sums = np.column_stack([np.bincount(flat, plane) for plane in lab.reshape(-1, 3).T])
    colours = sums / np.bincount(flat)[:, None]
    touch = np.eye(count, dtype=np.float32)
    touch[labels[1:], labels[:-1]] = touch[labels[:, 1:], labels[:, :-1]] = 1
    joined = (touch + touch.T) @ (touch + touch.T) > 0  # to its neighbours, and to theirs
    border = np.unique(np.concatenate((labels[0], labels[-1], labels[:, 0], labels[:, -1])))
    joined[np.ix_(border, border)] = True
    distances = np.linalg.norm(colours[:, None] - colours, axis=2)
    weights = joined * np.exp(-10 * distances / max(distances[joined].max(), 1e-6))
    # A copy of each border node absorbs, so a step to one is no transition.
    transitions = weights / (weights.sum(axis=1) + weights[:, border].sum(axis=1))[:, None]
    with linear_algebra_lock:
        steps = np.linalg.solve(np.eye(count) - transitions, np.ones(count))
    return (steps * (distances.max() > 1)).astype(np.float32)[labels]


def _blurred_lab(picture: Picture) -> Floats:
    return cv2.cvtColor(
        cv2.GaussianBlur(picture, (3, 3), 0) * np.float32(1 / 255), cv2.COLOR_BGR2Lab
    )


def _superpixels(lab: Floats, count: int) -> Any:
    """SLIC (Achanta et al., 2012), numbered from 0 with no gaps."""
    side = round((lab.size / 3 / count) ** 0.5)
    if not 2 <= side <= min(lab.shape[:2]):  # OpenCV crashes on such a picture
        return np.zeros(lab.shape[:2], np.intp)
    slic = _OPENCV.ximgproc.createSuperpixelSLIC(lab, _OPENCV.ximgproc.SLIC, side, 20.0)
    slic.iterate(10)
    slic.enforceLabelConnectivity()
    return np.unique(slic.getLabels(), return_inverse=True)[1].reshape(lab.shape[:2])


_BASELINES: dict[str, Callable[[Picture], Floats]] = {
    "sr": spectral_residual,
    "ft": frequency_tuned,
    "rcs": random_centre_surround,
    "amc": absorbing_markov_chain,
    "fine": fine_grained,
}
