"""The plain regions of maps with known answers."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsal_core import Settings
from jsal_core.detection.regions import plain_detections


def segment(levels, settings):
    return plain_detections(levels, cv2.merge([levels] * 3), settings)[1]


def blob(left, right=40.0):
    """A 64×64 map whose bright part spans these columns, with soft sides."""
    x = np.arange(64) + 0.5
    across = np.clip(np.minimum(x - left, right - x) / 4 + 0.5, 0, 1)
    return np.rint(255 * np.outer(abs(x - 32) < 10, across)).astype(np.uint8)


@pytest.mark.parametrize("left", [10.0, 10.25, 10.5, 10.9])
def test_edges_are_finer_than_the_map(left):
    (found,) = segment(blob(left), Settings(threshold=0.5))
    assert np.multiply(found.edges, 64) == pytest.approx((left, 22, 40, 42), abs=0.05)


def test_threshold_tightens_and_min_area_drops_specks():
    saliency = blob(10)
    saliency[2:5, 50:53] = 255
    low, high = (segment(saliency, Settings(threshold=t))[0] for t in (0.2, 0.8))
    assert low.edges[0] < high.edges[0] < high.edges[2] < low.edges[2]
    counts = [len(segment(saliency, Settings(min_area=a))) for a in (0, 0.01, 0.5)]
    assert counts == [2, 1, 0]


def test_a_faint_map_has_no_region():
    assert not segment(blob(10) // 3, Settings())


@given(st.integers(1, 300), st.integers(1, 300), st.none() | st.floats(0, 1), st.integers(0, 99))
def test_any_map_gives_proper_regions(width, height, threshold, seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 6), np.uint8)
    found = segment(cv2.resize(coarse, (width, height)), Settings(threshold=threshold, min_area=0))
    for part in found:
        left, top, right, bottom = part.edges
        assert 0 <= left < right <= 1 and 0 <= top < bottom <= 1
        assert 0 < part.score <= 1
    assert len(found) <= 32


def test_a_regions_mask_is_the_enlarged_map_above_the_threshold():
    saliency = blob(10.3)
    (found,) = segment(saliency, Settings(threshold=0.5))
    box, levels = found.shape.at((333, 250))
    expected = cv2.resize(saliency, (333, 250)) > 127
    assert np.mean((levels > 127) != expected[box.rows_and_columns]) < 0.001
    assert expected[box.rows_and_columns].sum() == expected.sum()
