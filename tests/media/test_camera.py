import time
from contextlib import closing
from pathlib import Path

import pytest

from jsal_core import JsalError, read_frames
from jsal_core.export.job import Job
from jsal_core.export.runner import export
from samples import rows


def test_a_slow_reader_gets_the_newest_frame_and_closing_releases(webcam):
    with closing(read_frames("camera:0")) as frames:
        first = next(frames)
        time.sleep(0.5)
        second = next(frames)
    assert second.index > first.index + 3 and second.time > first.time
    assert webcam.handles == 0


def test_by_name_and_at_a_chosen_size(webcam):
    with closing(read_frames("camera:test", resolution=(160, 120))) as frames:
        assert next(frames).image.shape == (120, 160, 3)


def test_missing_and_busy(webcam):
    with pytest.raises(JsalError, match="camera:3 is not connected"):
        next(read_frames("camera:3"))
    webcam.is_busy = True
    with pytest.raises(JsalError, match="in use"):
        next(read_frames("camera:0"))


def test_a_run_ends_at_its_duration(webcam, here):
    outcome = export(Job(source="camera:0", boxes=Path("a.csv"), end=0.5))
    assert not outcome.problems and webcam.handles == 0
    assert 0 <= float(rows(Path("a.csv").read_text())[-1]["time"]) < 0.5


def test_a_run_keeps_what_it_has_when_the_camera_goes(webcam, here):
    def unplug(progress):
        webcam.is_plugged = progress.written < 5

    outcome = export(Job(source="camera:0", overlay=Path("a.mp4")), unplug)
    assert "unplugged" in outcome.problems[0]
    assert len(list(read_frames("a.mp4"))) == outcome.written >= 5
