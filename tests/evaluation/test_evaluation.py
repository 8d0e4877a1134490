import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from jsal_core.evaluation.masks import read_mask
from jsal_core.evaluation.metrics import score_map
from samples import SIZE, disc_mask, jsal, write_pictures

pytestmark = pytest.mark.usefixtures("here")
TRUTH = disc_mask() > 0


@given(st.integers(0, 1000), st.floats(0.5, 6))
def test_scores_match_their_definitions(seed, gamma):
    rng = np.random.default_rng(seed)
    levels = (255 * rng.random((20, 30)) ** gamma).astype(np.uint8)
    truth = rng.random((20, 30)) < levels / 255
    score = score_map(levels, truth)
    found = levels >= min(2 * levels.mean(), 255)
    right = (found & truth).sum()
    assert score.adaptive_f == pytest.approx(1.3 * right / (0.3 * truth.sum() + found.sum()))
    assert score.mae == pytest.approx(np.abs(levels / 255 - truth).mean())
    assert score.precision[100] == pytest.approx(truth[levels >= 100].mean())
    assert score.recall[100] == pytest.approx((levels[truth] >= 100).mean())


def palette_mask():
    image = Image.fromarray(TRUTH.astype(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


@pytest.mark.parametrize(
    "image",
    [
        Image.fromarray(TRUTH),
        Image.fromarray(TRUTH.astype(np.uint8)),
        Image.fromarray(TRUTH.astype(np.uint16)),
        Image.fromarray(TRUTH.astype(np.uint16) * 65535),
        Image.fromarray(np.where(TRUTH, 200, 100).astype(np.uint8)),
        Image.fromarray(TRUTH[..., None] * np.uint8([0, 0, 128])),
        Image.fromarray(TRUTH[..., None] * np.uint8([1, 1, 1])),
        Image.fromarray(TRUTH[..., None] * np.uint8([0, 0, 0, 255])),
        palette_mask(),
    ],
)
def test_masks_however_they_are_stored(image):
    image.save("mask.png")
    assert np.array_equal(read_mask(Path("mask.png"), SIZE), TRUTH)


def test_our_own_maps_score_the_same_as_predictions():
    write_pictures(Path("in"), suffix=".jpg")
    write_pictures(Path("masks"), paint=disc_mask)
    ours = json.loads(jsal("eval", "in", "masks", "--json").stdout)
    jsal("run", "in", "--maps", "maps")
    theirs = json.loads(jsal("eval", "in", "masks", "--json", "--predictions", "maps").stdout)
    assert ours["count"] == 4 and ours["max_f"] > 0.9 and ours["ms_per_frame"] > 0
    assert all(ours[name] == theirs[name] for name in ("adaptive_f", "max_f", "mae"))


def test_unpaired_and_mis_sized_files_are_named():
    write_pictures(Path("in"))
    write_pictures(Path("masks"), paint=disc_mask)
    Path("masks/00001.png").rename("masks/stray.png")
    cv2.imwrite("masks/00002.png", disc_mask()[:50])
    done = jsal("eval", "in", "masks", "--json")
    assert done.returncode == 1 and json.loads(done.stdout)["count"] == 2
    named = sorted(Path(line.split(":")[0]).name for line in done.stderr.splitlines())
    assert named == ["00001.png", "00002.png", "stray.png"]


def test_videos_with_a_sweep_and_a_plot(clip):
    Path("videos").mkdir()
    Path("videos/disc.mp4").write_bytes(clip.read_bytes())
    write_pictures(Path("masks/disc"), 50, disc_mask)
    done = jsal("eval", "videos", "masks", "--json", "--sweep=min-area=0.002,0.9", "--plot=p.png")
    good, blind = json.loads(done.stdout)
    assert (
        good["j"] > 0.8 and good["corloc"] == 1 and good["kept"] > 0.9 and good["id_changes"] == 0
    )
    assert blind["j"] == blind["corloc"] == 0 and blind["settings"]["min_area"] == 0.9
    assert cv2.imread("p.png").std() > 5
    perfect = jsal("eval", "videos", "masks", "--predictions=masks").stdout.splitlines()[1].split()
    assert perfect[:5] == ["predictions", "1", "1.000", "1.000", "0.000"]
