import time
from contextlib import closing
from itertools import islice
from pathlib import Path
from threading import Timer

import pytest

from jsal_core import JsalError, read_frames
from jsal_core.export.job import Job
from jsal_core.export.runner import export
from jsal_core.locator import load_kernels
from jsal_core.media.sources import open_source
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
    outcome = export(Job(sources=["camera:0"], boxes=Path("a.csv"), end=0.5))
    assert not outcome.problems and webcam.handles == 0
    assert 0 <= float(rows(Path("a.csv").read_text())[-1]["time"]) < 0.5


def test_a_run_keeps_what_it_has_when_the_camera_goes(webcam, here):
    def unplug(progress):
        webcam.is_plugged = progress.written < 5

    outcome = export(Job(sources=["camera:0"], overlay=Path("a.mp4")), unplug)
    assert "unplugged" in outcome.problems[0]
    assert len(list(read_frames("a.mp4"))) == outcome.written >= 5


def test_a_late_frame_is_no_unplug(webcam):
    webcam.late_frames = 1, 4
    with closing(open_source("camera:0").frames()) as frames:
        assert [frame.index for frame in islice(frames, 6)] == list(range(6))


def test_a_busy_camera_that_sends_blank_frames_is_reported(webcam):
    webcam.is_blank = True
    with pytest.raises(JsalError, match="is busy"):
        next(open_source("camera:0").frames())


def test_the_rate_is_measured_and_not_the_drivers_word(webcam):
    source = open_source("camera:0")
    with closing(source.frames()) as frames:
        times = [frame.time for frame in islice(frames, 20)]
    assert source.rate == pytest.approx(19 / times[-1]) and source.rate < 60


def test_macos_asks_for_permission_without_starting_a_camera_and_waits_for_it(webcam, monkeypatch):
    source, webcam.is_busy = open_source("camera:0"), True  # it opens only once it is allowed
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "darwin")
        source.ask_permission()
    assert webcam.opened and webcam.number not in webcam.opened
    answer = Timer(0.4, setattr, (webcam, "is_busy", False))
    answer.start()
    with closing(source.frames()) as frames:
        assert next(frames).index == 0
    answer.join()


def test_kernels_are_compiled_before_the_camera_starts(webcam, here, monkeypatch):
    def watched(*arguments, **options):
        handles.append(webcam.handles)
        return load_kernels(*arguments, **options)

    handles = []
    monkeypatch.setattr("jsal_core.export.source_pass.load_kernels", watched)
    assert export(Job(sources=["camera:0"], boxes=Path("a.csv"), end=0.1)).is_complete
    assert handles == [0]
