"""The window's threads, without the window: each lost frame is counted where it was lost."""

import threading
import time
from contextlib import closing

import pytest

from jsal_app.playback.analysis import Analysis
from jsal_app.playback.file_player import FilePlayer
from jsal_app.playback.pipeline import Pipeline, QueuedFrame
from jsal_app.playback.request import Request
from jsal_core import Frame, Settings
from jsal_core.media.sources import open_source
from samples import RATE, scene

pytestmark = pytest.mark.slow

REQUEST = Request(Settings(method="patch"))


@pytest.fixture
def pipeline(clip):
    with closing(Pipeline(open_source(clip), REQUEST, lambda: None)) as pipeline:
        yield pipeline


def playing_frame(index, analysis, due=None):
    return QueuedFrame(
        Frame(scene(index), "", index, index / RATE), analysis, due or time.perf_counter()
    )


@pytest.mark.parametrize(("is_live", "kept"), [(True, [9]), (False, [6, 7, 8, 9])])
def test_during_an_analysis_a_camera_keeps_its_newest_frame_and_a_file_a_few(
    pipeline, is_live, kept
):
    pipeline.source.is_live, seen = is_live, []

    class Held(Analysis):
        def analyse(self, frame, request):
            began.set()
            go_on.wait()
            seen.append(frame.index)
            return super().analyse(frame, request)

    began, go_on, analysis = threading.Event(), threading.Event(), Held()
    pipeline.deliver(playing_frame(0, analysis))
    began.wait()
    for index in range(1, 10):
        pipeline.deliver(playing_frame(index, analysis, due=0.04 * index))
    go_on.set()
    while 9 not in seen:
        time.sleep(0.01)
    assert seen == [0, *kept] and pipeline.dropped["analysis"] == 9 - len(kept)


def test_frames_that_are_never_taken_are_dropped_in_display(pipeline):
    analysis = Analysis()
    for index in range(5):
        pipeline.deliver_and_wait(playing_frame(index, analysis))
        if index == 1:
            pipeline.take()
    assert pipeline.dropped == {"display": 3} and pipeline.take().frame.index == 4


def test_time_lost_in_reading_is_counted_in_frames(pipeline, monkeypatch):
    def stalling(start, frames=pipeline.source.frames):
        for frame in frames(start):
            if frame.index == 6:
                time.sleep(1)
            yield frame

    pipeline.deliver_and_wait(playing_frame(0, Analysis()))  # loads the kernels
    monkeypatch.setattr(pipeline.source, "frames", stalling)
    with closing(FilePlayer(pipeline, playing=True)) as player:
        while player.position < 8:
            time.sleep(0.01)
    assert pipeline.dropped["reading"] >= RATE // 2
