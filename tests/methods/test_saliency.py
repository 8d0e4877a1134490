import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jsal_core import JsalError, Locator, Settings, render, saliency
from jsal_core.rendering.style import VIEWS
from jsal_core.settings import METHODS, PARAMETERS
from samples import disc_mask, scene

every_method = pytest.mark.parametrize("method", METHODS)


def values_of(parameter):
    if parameter.choices:
        return st.sampled_from(parameter.choices)
    if parameter.kind is bool:
        return st.booleans()
    numbers = (st.integers if parameter.kind is int else st.floats)(parameter.low, parameter.high)
    return st.none() | numbers if parameter.automatic else numbers


any_settings = st.builds(Settings, **{name: values_of(p) for name, p in PARAMETERS.items()})
any_side = st.sampled_from([1, 2, 3, 7, 64, 65, 333])


@every_method
def test_the_object_is_found(method):
    result, truth = Locator(Settings(method=method)).update(scene()), disc_mask() > 0
    assert np.array_equal(result.saliency, saliency(scene(), Settings(method=method)))
    assert result.saliency[truth].mean() > 5 * result.saliency[~truth].mean()
    assert (result.mask & truth).sum() / (result.mask | truth).sum() > 0.7
    assert np.allclose(result.box, (66, 60, 61, 61), atol=8)


@given(any_settings, any_side, any_side, st.sampled_from(list(VIEWS)))
def test_any_settings_work_on_any_size(settings, width, height, view):
    picture = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    result = Locator(settings).update(picture)
    assert result.saliency.shape == result.mask.shape == (height, width)
    for x, y, across, down in (found.box for found in result.objects):
        assert 0 <= x < x + across <= width and 0 <= y < y + down <= height
    assert render(picture, result, view).shape == (height, width * (1 + (view == "side")), 3)


@every_method
@pytest.mark.parametrize("size", [(7680, 4320), (7680, 1), (2, 4320)])
def test_8k_however_thin(method, size):
    assert saliency(scene(0, size), Settings(method=method)).shape == size[::-1]


@every_method
@pytest.mark.parametrize("kind", ["black", "white", "orange", "dark noise", "small noise"])
def test_nothing_is_found_in_nothing(method, kind):
    rng = np.random.default_rng(0)
    picture = {
        "black": np.zeros((120, 160, 3)),
        "white": np.full((120, 160, 3), 255),
        "orange": np.full((120, 160, 3), (10, 120, 250)),
        "dark noise": rng.normal(12, 8, (480, 640, 3)).clip(0),
        "small noise": rng.normal(8, 3, (48, 64, 3)).clip(0),
    }[kind].astype(np.uint8)
    result = Locator(Settings(method=method)).update(picture)
    assert not result.saliency.any() and not result.mask.any() and result.box is None


@every_method
def test_grey_bgra_views_and_read_only_arrays(method):
    settings, picture = Settings(method=method), scene()
    expected = saliency(picture, settings)
    frozen = picture.copy()
    frozen.flags.writeable = False
    strided = np.repeat(picture, 2, axis=1)[:, ::2]
    for same in (frozen, strided, np.dstack((picture, np.full_like(picture[..., 0], 255)))):
        assert np.array_equal(saliency(same, settings), expected)
    grey = picture[..., 2]
    assert np.array_equal(saliency(grey, settings), saliency(np.dstack([grey] * 3), settings))


@pytest.mark.parametrize(
    "wrong", [None, "a.png", np.zeros((4, 4, 3)), np.zeros((4, 4, 2), "u1"), np.zeros((0, 4), "u1")]
)
def test_anything_else_says_what_to_pass(wrong):
    with pytest.raises(JsalError, match="pass a uint8 array"):
        saliency(wrong)


def test_many_threads_give_the_single_thread_answers():
    jobs = [(scene(index), Settings(method=m)) for index in range(20) for m in METHODS]
    expected = [saliency(*job) for job in jobs]
    with ThreadPoolExecutor(8) as pool:
        assert all(
            map(np.array_equal, pool.map(lambda job: saliency(*job), jobs), expected, strict=True)
        )


def test_eigh_never_runs_on_two_threads_at_once(monkeypatch):
    """That crashes OpenBLAS on Windows."""

    def exclusive(matrix, eigh=np.linalg.eigh):
        assert running.acquire(blocking=False)
        time.sleep(0.002)
        running.release()
        return eigh(matrix)

    running = threading.Lock()
    monkeypatch.setattr(np.linalg, "eigh", exclusive)
    with ThreadPoolExecutor(4) as pool:
        maps = list(pool.map(lambda _: saliency(scene(), Settings(method="patch")), range(12)))
    assert all(levels.any() for levels in maps)
