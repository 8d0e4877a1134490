import shlex
import tomllib

import numpy as np
import pytest

from jsal_app.cli.options import parse_time
from jsal_app.command_line import run_command
from jsal_core import JsalError, Settings, load_preset, save_preset
from jsal_core.export.job import Job
from jsal_core.settings import PARAMETERS

# As the first release wrote it. Every later release must read it whole.
VERSION_1 = """version = 1
method = "pixel"
samples = 12
downscale = 0.3
boundary = 0.1
eigen_fraction = 1.0
scales = 2
max_side = 0
seed = 5
threshold = "auto"
min_area = 0.01
smoothing = 0.25
"""
STORED = Settings(
    method="pixel",
    samples=12,
    downscale=0.3,
    boundary=0.1,
    eigen_fraction=1,
    scales=2,
    max_side=0,
    seed=5,
    min_area=0.01,
    smoothing=0.25,
)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"samples": 0}, "from 1 to 100"),
        ({"samples": 2.5}, "a whole number"),
        ({"samples": True}, "a whole number"),
        ({"downscale": float("nan")}, "from 0.02 to 1"),
        ({"boundary": "wide"}, "from 0.01 to 0.5"),
        ({"moving_only": "yes"}, "true or false"),
        ({"method": "pach"}, "did you mean 'patch'"),
    ],
)
def test_a_bad_value_gives_the_range(change, message):
    with pytest.raises(ValueError, match=message):
        Settings(**change)


def test_numpy_numbers_become_plain_ones():
    settings = Settings(samples=np.int64(3), downscale=np.float32(0.5))
    assert (type(settings.samples), type(settings.downscale)) == (int, float)


def test_a_saved_preset_holds_every_setting(tmp_path):
    save_preset(STORED, tmp_path / "p.toml")
    assert set(tomllib.loads((tmp_path / "p.toml").read_text())) == {"version", *PARAMETERS}
    assert load_preset(tmp_path / "p.toml") == STORED
    assert [path.name for path in tmp_path.iterdir()] == ["p.toml"]


@pytest.mark.parametrize(
    "text",
    [
        VERSION_1,
        "\ufeff" + VERSION_1.replace("\n", "\r\n"),
        VERSION_1.upper(),
        VERSION_1.replace("1.0", "1").replace("12", "12.0").replace("0.3", '"0.3"'),
        VERSION_1.replace("_", "-").removeprefix("version = 1"),
    ],
)
def test_a_preset_as_people_type_it(tmp_path, text):
    (tmp_path / "p.toml").write_bytes(text.encode())
    assert load_preset(tmp_path / "p.toml") == STORED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"sampels = 3", "unknown setting 'sampels'; did you mean 'samples'"),
        (b"scales = 9", "scales must be a whole number from 1 to 4, not 9"),
        (b"method = patch", "line 1"),
        (b"seed = 1\nSeed = 2", "given twice"),
        (b"", "no setting"),
        (b"version = 2", "version 2"),
        (b"[jsal]\nseed = 1", "no sections"),
        ("seed = 1".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_preset_names_its_fault(tmp_path, content, message):
    (tmp_path / "p.toml").write_bytes(content)
    with pytest.raises(JsalError, match=f"p.toml: .*{message}"):
        load_preset(tmp_path / "p.toml")


def test_a_failed_save_keeps_the_old_preset(tmp_path, monkeypatch):
    def fail(path, target):
        raise OSError(28, "No space left on device")

    save_preset(STORED, tmp_path / "p.toml")
    monkeypatch.setattr("pathlib.Path.replace", fail)
    with pytest.raises(JsalError, match="No space left"):
        save_preset(Settings(), tmp_path / "p.toml")
    assert load_preset(tmp_path / "p.toml") == STORED and len(list(tmp_path.iterdir())) == 1


def test_built_in_presets():
    assert load_preset("Thesis").method == "patch"
    with pytest.raises(JsalError, match="did you mean 'fastest'"):
        load_preset("fastes")


@pytest.mark.parametrize(("text", "seconds"), [("1.5", 1.5), ("2:03", 123), ("1:00:01.5", 3601.5)])
def test_times(text, seconds):
    assert parse_time(text) == seconds


@pytest.mark.skipif("os.name == 'nt'")
def test_a_copied_command_keeps_a_name_as_text():
    name = "it's $(a) 100%; b.mp4"
    assert shlex.split(run_command(name, Job(sources=[name], settings=STORED)))[:3] == [
        "jsal",
        "run",
        name,
    ]
    assert shlex.split(run_command("-x.mp4", Job(sources=[])))[2] == "./-x.mp4"
