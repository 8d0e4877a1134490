"""Cuts, on pictures with known answers."""

import cv2
import numpy as np

from jsal_core.tracking.cuts import FrameSignature


def landscape(seed):
    coarse = np.random.default_rng(seed).integers(30, 180, (12, 60, 3), np.uint8)
    return cv2.resize(coarse, (1200, 240), interpolation=cv2.INTER_CUBIC)


def cuts(pictures):
    signature, found = FrameSignature.of(pictures[0]), []
    for index, picture in enumerate(pictures[1:], 1):
        signature, cut = signature.followed_by(FrameSignature.of(picture), 0.04)
        found += [index] * cut
    return found


def test_a_cut_is_found_even_between_two_pans():
    assert cuts([landscape(i // 10)[:, 25 * i : 25 * i + 320] for i in range(30)]) == [10, 20]


def test_light_a_jolt_and_a_large_newcomer_are_no_cuts():
    view = landscape(0)[:, :320]
    crowded = cv2.circle(view.copy(), (160, 120), 80, (0, 0, 255), -1)
    for changed in (view // 2, landscape(0)[:, 30:350], crowded):
        assert cuts([view] * 10 + [changed] * 3) == []


def test_dark_noise_has_no_cuts():
    assert cuts(list(np.random.default_rng(0).integers(0, 12, (20, 120, 160, 3), np.uint8))) == []
