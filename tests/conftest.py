import os
import threading

import pytest
from hypothesis import settings

import samples

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_thread_left_behind():
    yield
    assert [t.name for t in threading.enumerate() if t.name.startswith("jsal")] == []


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Two seconds of a red disc crossing a textured scene, with sound."""
    return samples.write_video(tmp_path_factory.mktemp("clip") / "disc.mp4", sound="aac")


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def webcam(monkeypatch):
    return samples.FakeWebcam(monkeypatch)
