import numpy as np
import pytest

from jsal_core.methods.baselines import baseline_saliency
from jsal_core.settings import BASELINE_TITLES
from samples import disc_mask, scene


@pytest.mark.parametrize("name", ["sr", "ft", "rcs", "amc"])
def test_a_red_disc_stands_out(name):
    size = (640, 360)
    levels, disc = baseline_saliency(name, scene(20, size)), disc_mask(20, size) > 0
    contrast = 1.5 if name == "sr" else 2.5  # it marks only the outline
    assert levels[disc].mean() > contrast * levels[~disc].mean() and levels.max() > 230
    assert np.array_equal(levels, baseline_saliency(name, scene(20, size)))


def test_the_markov_chain_takes_what_reaches_the_border_for_background():
    picture = scene(0)
    picture[:, -60:] = 30, 30, 220
    levels = baseline_saliency("amc", picture)
    assert levels[disc_mask() > 0].mean() > 3 * levels[:, -50:].mean()


@pytest.mark.parametrize("name", BASELINE_TITLES)
@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (700, 3), (30, 40)])
def test_any_shape(name, shape):
    picture = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert baseline_saliency(name, picture).shape == shape
