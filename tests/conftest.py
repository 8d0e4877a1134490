import os
import threading
from contextlib import closing

import pytest
from hypothesis import settings

import samples
import servers

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_thread_left_behind():
    yield
    for thread in threading.enumerate():
        if thread.name == "jsal-read-ahead":  # one that is blocked on a socket ends by itself
            thread.join(3)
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


@pytest.fixture
def virtual_camera(monkeypatch):
    return samples.FakeVirtualCamera(monkeypatch)


@pytest.fixture
def web(here, monkeypatch):
    """Serves the test's own folder."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with servers.http_server(here) as server:
        yield server


@pytest.fixture
def rtsp(here, clip):
    with closing(servers.RtspServer(here, clip)) as server:
        server.start()
        yield server


@pytest.fixture(scope="session")
def visits(tmp_path_factory):
    """A disc in frames 10–19, 30–39 and 80–89, and a flat grey between."""
    there = {*range(10, 20), *range(30, 40), *range(80, 90)}
    grey = samples.scene() * 0 + 90
    pictures = [samples.scene(i % 10) if i in there else grey for i in range(100)]
    return samples.write_video(tmp_path_factory.mktemp("visits") / "visits.mp4", pictures)
