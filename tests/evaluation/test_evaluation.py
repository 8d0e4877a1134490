import itertools
import json
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from jsal_core import JsalError, Settings
from jsal_core.evaluation.masks import read_mask
from jsal_core.evaluation.metrics import mask_iou, score_map
from jsal_core.evaluation.pairing import open_data_set
from jsal_core.evaluation.scoring import evaluate
from samples import SIZE, disc_mask, jsal, rows, write_pictures

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]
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


def outlined(label):
    return cv2.circle(TRUTH * np.uint8(label), (96, 90), 32, 255, 2)


def voc_mask():
    image = Image.fromarray(outlined(1))
    image.putpalette([0, 0, 0, 128, 0, 0] + [0] * 759 + [224, 224, 192])
    return image


def cutout():
    rgb = np.random.default_rng(0).integers(0, 256, (*TRUTH.shape, 3), np.uint8)
    rgb[90:] = 20
    return Image.fromarray(np.dstack((rgb, disc_mask())))


STORED = {
    "one bit": Image.fromarray(TRUTH),
    "0 and 1": Image.fromarray(TRUTH.astype(np.uint8)),
    "0 and 1 in 16 bits": Image.fromarray(TRUTH.astype(np.uint16)),
    "16 bits": Image.fromarray(TRUTH.astype(np.uint16) * 65535),
    "dark grey": Image.fromarray(np.where(TRUTH, 90, 30).astype(np.uint8)),
    "colour": Image.fromarray(TRUTH[..., None] * np.uint8([0, 0, 128])),
    "0 and 1 in RGB": Image.fromarray(TRUTH[..., None] * np.uint8([1, 1, 1])),
    "alpha": Image.fromarray(TRUTH[..., None] * np.uint8([0, 0, 0, 255])),
    "palette": palette_mask(),
    "outlined": Image.fromarray(outlined(1)),
    "outlined palette": voc_mask(),
    "cut-out": cutout(),
}


@pytest.mark.parametrize("kind", STORED)
def test_masks_however_they_are_stored(kind):
    STORED[kind].save("mask.png")
    assert mask_iou(read_mask(Path("mask.png"), SIZE), TRUTH) > 0.995


@pytest.mark.parametrize(("low", "high"), [(100, 200), (0, 128), (130, 255), (0, 60)])
def test_grey_masks_even_as_jpeg(low, high):
    Image.fromarray(np.where(TRUTH, high, low).astype(np.uint8)).save("mask.jpg", quality=90)
    assert mask_iou(read_mask(Path("mask.jpg"), SIZE), TRUTH) > 0.99


def score(*paths, fps=None):
    data = open_data_set(*map(Path, paths), fps=fps)
    return evaluate(data, [Settings(method="patch")])[0].figures, data.problems


@pytest.mark.parametrize("kind", STORED)
def test_a_perfect_prediction_scores_as_perfect(kind):
    write_pictures(Path("in"), 1)
    write_pictures(Path("masks"), 1, disc_mask)
    Path("maps").mkdir()
    STORED[kind].save("maps/00000.png")
    figures, problems = score("in", "masks", "maps")
    assert not problems and min(figures["j"], figures["max_f"], 1 - figures["mae"]) > 0.995


def test_a_perfect_prediction_of_two_objects_scores_as_perfect():
    write_pictures(Path("in"), 1)
    write_pictures(Path("masks"), 1, lambda _: disc_mask(0) | disc_mask(59))
    figures, _ = score("in", "masks", "masks")
    assert figures["j"] == figures["corloc"] == 1


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (cv2.applyColorMap(cv2.blur(disc_mask(), (15, 15)), cv2.COLORMAP_JET), "in colour"),
        (np.dstack([disc_mask()] * 3 + [disc_mask() | disc_mask(59)]), "both transparency and"),
    ],
)
def test_an_ambiguous_prediction_is_refused_by_name(image, message):
    write_pictures(Path("in"), 1)
    write_pictures(Path("masks"), 1, disc_mask)
    write_pictures(Path("maps"), 1, lambda _: image)
    with pytest.raises(JsalError, match=f"00000.png: .*{message}"):
        score("in", "masks", "maps")


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("stray", ["preview.png", "copy of 7.png"])
def test_a_missing_mask_and_a_stray_file_shift_nothing(clip, first, stray):
    Path("masks").mkdir()
    for index in set(range(50)) - {20}:
        cv2.imwrite(f"masks/{index + first:05d}.png", disc_mask(index))
    cv2.imwrite(f"masks/{stray}", disc_mask())
    data = open_data_set(clip, Path("masks"))
    assert all(int(file.stem) == index + first for index, file in data.cases[0].truth.items())
    assert len(data.cases[0].truth) == 49 and stray in data.problems[0]


def test_a_corrupt_frame_is_named():
    write_pictures(Path("in"), 6)
    write_pictures(Path("masks"), 6, disc_mask)
    Path("in/00002.png").write_text("no")
    with pytest.raises(JsalError, match=r"00002\.png"):
        score("in", "masks", fps=10)


def test_a_second_sweep_is_refused():
    done = jsal("eval", "in", "masks", "--sweep=scales=1,2", "--sweep=samples=1,2")
    assert done.returncode == 2 and "once" in done.stderr


def test_the_time_is_taken_while_no_worker_runs(monkeypatch):
    def clock():
        assert not [t for t in threading.enumerate() if t.name.startswith("jsal")]
        return next(ticks)

    ticks = itertools.count()
    monkeypatch.setattr("jsal_core.evaluation.timing.perf_counter", clock)
    write_pictures(Path("in"))
    write_pictures(Path("masks"), paint=disc_mask)
    assert score("in", "masks")[0]["ms_per_frame"] == 1000


def test_our_own_maps_score_the_same_as_predictions():
    write_pictures(Path("in"), suffix=".jpg")
    write_pictures(Path("masks"), paint=disc_mask)
    ours = json.loads(jsal("eval", "in", "masks", "--json").stdout)
    jsal("run", "in", "--maps", "maps")
    theirs = json.loads(jsal("eval", "in", "masks", "--json", "--predictions", "maps").stdout)
    assert ours["count"] == 4 and ours["max_f"] > 0.9 and ours["ms_per_frame"] > 0
    assert all(ours[name] == theirs[name] for name in ("adaptive_f", "max_f", "mae", "corloc"))
    assert ours["j"] == pytest.approx(theirs["j"], abs=0.005)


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


def test_details_have_a_row_for_each_picture_and_value():
    write_pictures(Path("=in"))
    write_pictures(Path("masks"), paint=disc_mask)
    done = jsal("eval", "=in", "masks", "--sweep=threshold=auto,0.9", "--details=d.csv", "--json")
    table = rows(Path("d.csv").read_text())
    assert [row["threshold"] for row in table] == ["auto"] * 4 + ["0.9"] * 4
    assert table[0]["source"].startswith("./=in")
    mean = np.mean([float(row["j"]) for row in table[4:]])
    assert mean == pytest.approx(json.loads(done.stdout)[1]["j"], abs=1e-5)
    assert "already exists" in jsal("eval", "=in", "masks", "--details=d.csv").stderr


@pytest.mark.parametrize("name", ["m.png", "m.jpg"])
@pytest.mark.parametrize("ground", [(68, 1, 84), (255, 255, 255)])
def test_a_mask_on_a_coloured_ground(name, ground):
    Image.fromarray(np.where(TRUTH[..., None], (253, 31, 37), ground).astype(np.uint8)).save(name)
    assert mask_iou(read_mask(Path(name), SIZE), TRUTH) > 0.88


def test_a_mask_whose_ground_is_not_clear_is_queried():
    halves = np.full((*TRUTH.shape, 3), (200, 0, 0), np.uint8)
    halves[:, :160] = 0, 0, 200
    Image.fromarray(halves).save("m.png")
    with pytest.raises(JsalError, match="which colour is the background"):
        read_mask(Path("m.png"), SIZE)


@pytest.fixture
def labelled():
    write_pictures(Path("in"), 2)
    for name, shift in (("masks", 0), ("$near$", 2), ("ft", 40)):
        write_pictures(Path(name), 2, lambda index, shift=shift: disc_mask(index + shift))


def test_methods_baselines_and_predictions_share_one_table(labelled):
    rows_asked = "--sweep=method=patch,pixel --baseline=ft --predictions=$near$ --predictions=ft"
    files = "--plot=p.svg --sheet=s.png --details=d.csv"
    done = jsal("eval", "in", "masks", "--json", *rows_asked.split(), *files.split())
    scores = {row["name"]: row for row in json.loads(done.stdout)}
    assert list(scores) == ["patch", "pixel", "ft", "$near$", "./ft"] and done.stderr == ""
    assert scores["$near$"]["j"] > 0.7 > scores["./ft"]["j"] and scores["ft"]["ms_per_frame"] > 0
    assert [row["name"] for row in rows(Path("d.csv").read_text())][::2] == list(scores)
    assert all(text in Path("p.svg").read_text() for text in ("150 ms", "$near$"))
    height, width = cv2.imread("s.png").shape[:2]
    assert height > 1.2 * width  # seven rows of two


@pytest.mark.parametrize(
    ("words", "why"),
    [
        ("--sweep=boundary=0.1,0.2", "fusion does not use it"),
        ("--sweep=scales=1,2 --predictions=ft", "predictions and baselines do not"),
        ("--sweep=smoothing=0,1", "only on video"),
    ],
)
def test_a_sweep_that_cannot_change_anything_is_refused(labelled, words, why):
    done = jsal("eval", "in", "masks", *words.split())
    assert done.returncode == 2 and why in done.stderr
