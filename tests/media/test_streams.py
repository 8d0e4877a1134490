"""Addresses and pipes."""

import gc
import os
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from jsal_core import JsalError, read_frames
from jsal_core.errors import without_password
from jsal_core.media import byte_streams, live_stream
from jsal_core.media.address import Address
from jsal_core.media.presentation import FrameConverter
from jsal_core.media.sources import open_source
from samples import COMMAND, RATE, beep_time, jsal, rows, scene, write_video
from servers import PASSWORD, USER, http_server, needs_rtsp

pytestmark = pytest.mark.usefixtures("here")
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses named pipes or signals")


def assert_same_frames(frames, path):
    for ours, theirs in zip(frames, read_frames(path), strict=True):
        assert (ours.index, ours.time) == (theirs.index, theirs.time)
        assert np.array_equal(ours.image, theirs.image)


@pytest.mark.parametrize("how", ["whole", "chunked"])
@pytest.mark.parametrize("name", ["a b.mp4", "a.ts"])
def test_a_served_file_gives_the_files_frames(web, here, how, name):
    path = write_video(here / name)
    (here / name.replace(" ", "%20")).write_bytes(path.read_bytes())
    assert_same_frames(read_frames(f"{web.url}/{how}/{name}"), path)
    assert len(web.requests) == 1


@pytest.mark.parametrize(
    ("how", "name", "seconds"),
    [("slow", "a.ts", 20), ("slow", "a.mkv", 4), ("slow-tagged", "a.ts", 4)],
)
def test_a_file_of_unknown_length_that_comes_slowly_is_read_whole(web, here, how, name, seconds):
    path = write_video(here / name, [scene(i) for i in range(seconds * RATE)])
    source = open_source(f"{web.url}/{how}/{name}")
    assert not source.is_live
    assert_same_frames(source.frames(), path)


@pytest.mark.parametrize(
    "muxer", [["mpegts"], ["flv"], ["matroska"], ["mp4", "-movflags", "frag_keyframe+empty_moov"]]
)
@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_a_stream_that_states_no_end_is_live(web, here, muxer):
    camera = ["-f", "lavfi", "-i", "testsrc", "-frames:v", "100", "-g", "10"]
    with Path("stream").open("wb") as sent:
        subprocess.run(["ffmpeg", *camera, "-f", *muxer, "-"], stdout=sent, check=True)
    source, frames = open_source(f"{web.url}/slow/stream", until=0), []
    with pytest.raises(JsalError, match="did not come back"):
        frames.extend(source.frames())
    assert source.is_live and frames[-1].index == 99


def test_a_download_is_deleted(web, here, monkeypatch):
    write_video(here / "a.mp4")
    (here / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(here / "temp"))
    frames = read_frames(f"{web.url}/whole/a.mp4")
    assert next(frames).source == f"{web.url}/whole/a.mp4" and list(Path("temp").iterdir())
    del frames
    gc.collect()
    with pytest.raises(JsalError, match="bytes early"):
        read_frames(f"{web.url}/cut/a.mp4")
    assert not list(Path("temp").iterdir())


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_piped_file_gives_the_files_boxes(here, name):
    path = write_video(here / name, sound="aac")
    command = [*COMMAND, "run", "-", "--boxes=-", "--overlay=o.mp4"]
    piped = subprocess.run(command, input=path.read_bytes(), capture_output=True)
    assert (piped.returncode, piped.stderr) == (0, b"")
    expected = [{**row, "source": "-"} for row in rows(jsal("run", name).stdout)]
    assert rows(piped.stdout.decode()) == expected and len(list(read_frames("o.mp4"))) == 50
    assert name != "a.mp4" or beep_time("o.mp4") == pytest.approx(1, abs=0.02)


@posix_only
def test_a_named_pipe_and_one_that_is_cut(here):
    path = write_video(here / "a.mkv")
    os.mkfifo("fifo")
    for content in (path.read_bytes(), path.read_bytes()[: path.stat().st_size // 2]):
        writer = threading.Thread(target=Path("fifo").write_bytes, args=[content])
        writer.start()
        if len(content) == path.stat().st_size:
            assert_same_frames(read_frames("fifo"), path)
        else:
            with pytest.raises(JsalError, match="fifo: truncated"):
                list(read_frames("fifo"))
        writer.join()


@posix_only
def test_a_silent_pipe_has_a_time_limit(monkeypatch):
    os.mkfifo("fifo")
    monkeypatch.setattr(byte_streams, "_PIPE_PATIENCE", 0.2)
    with pytest.raises(JsalError, match="fifo: nothing arrived"):
        read_frames("fifo")
    Path("fifo").write_bytes(b"")  # lets the thread that was left behind end
    time.sleep(0.1)


@posix_only
@pytest.mark.parametrize("kind", ["stdin", "http", "rtsp"])
def test_ctrl_c_ends_a_wait(kind):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        source = "-" if kind == "stdin" else f"{kind}://127.0.0.1:{silent.getsockname()[1]}/a"
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        with subprocess.Popen([*COMMAND, "run", source], env=environment, **pipes) as process:
            if kind == "stdin":  # it returns once the command has begun to read
                process.stdin.buffer.write(b"\0\0\0\x10ftyp" + bytes(1 << 20))
                process.stdin.flush()
            with process.stdin if kind == "stdin" else silent.accept()[0]:
                process.send_signal(signal.SIGINT)
                message = process.stderr.read()
    assert message.startswith("interrupted") and message.count("\n") == 1


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("whole/none.mp4", "answered 404"),
        ("whole/page.html", "not a video"),
        ("whole/list.m3u8", "is a playlist"),
        ("whole/list.ffconcat", "is a playlist"),
        ("redirect/a.mp4", "not allowed"),
        ("stalled/a.mp4", "nothing arrived|timed out"),
    ],
)
def test_a_bad_answer_is_named_and_opens_no_local_file(web, here, monkeypatch, path, message):
    monkeypatch.setattr(byte_streams, "_HTTP_PATIENCE", 0.5)
    local = write_video(here / "a.mp4")
    Path("page.html").write_text("<html>Log in</html>")
    Path("list.m3u8").write_text(
        f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{local.as_uri()}\n"
    )
    Path("list.ffconcat").write_text("ffconcat version 1.0\nfile a.mp4\n")
    with pytest.raises(JsalError, match=message):
        list(read_frames(f"{web.url}/{path}"))


@pytest.mark.parametrize(
    ("host", "is_trusted"), [("127.0.0.1", True), ("127.0.0.1", False), ("other.test", True)]
)
def test_certificates_are_verified(here, monkeypatch, host, is_trusted):
    trustme = pytest.importorskip("trustme", exc_type=ImportError)  # Wine cannot load it
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(host).configure_cert(tls)
    (authority if is_trusted else trustme.CA()).cert_pem.write_to_path("ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    path = write_video(here / "a.mp4")
    with http_server(here, tls) as server:
        if is_trusted and host == "127.0.0.1":
            assert_same_frames(read_frames(f"{server.url}/whole/a.mp4"), path)
        else:
            with pytest.raises(JsalError, match="certificate is not trusted"):
                read_frames(f"{server.url}/whole/a.mp4")


@pytest.mark.parametrize(
    ("typed", "name", "password"),
    [
        ("rtsp://me:a@b/c#d@cam:554/x", "rtsp://me:***@cam:554/x", "a@b/c#d"),
        ("RTSP://me:a%40 b@cam", "RTSP://me:***@cam", "a@ b"),
        ("http://cam:81/v?user=me&pwd=abc&n=1", "http://cam:81/v?user=me&pwd=***&n=1", ""),
        ("https://cam/a@2x.mp4", "https://cam/a@2x.mp4", ""),
    ],
)
def test_addresses_as_people_type_them(typed, name, password):
    address = Address.parse(f" {typed}\n")
    assert (address.name, address.password) == (name, password)
    assert without_password(f"{typed}: failed") == f"{name}: failed"


def test_a_password_is_used_and_shown_nowhere(web, here):
    write_video(here / "a.mp4")
    web.is_locked = True
    url = f"http://{USER}:{PASSWORD}@{web.host}/whole/a.mp4"
    runs = [
        jsal("run", url, "--boxes=-", "--events=e.csv", "--method=patch"),
        jsal("run", url, "a.mp4", "--mot=mot", "--boxes=-", "--method=patch"),
        jsal("run", url.replace(USER, "stranger")),
        jsal("run", url.replace("http", "ftp")),
        jsal("run", url, "--fps=3"),
        jsal("eval", url, "masks"),
        jsal("gui", "demo", url),
        jsal(url),
    ]
    assert [done.returncode for done in runs] == [0, 0, 1, 1, 1, 1, 2, 2]
    assert "answered 401" in runs[2].stderr and len(rows(runs[0].stdout)) >= 50
    shown = [d.stdout + d.stderr for d in runs] + [
        Path("e.csv").read_text(),
        *map(str, here.rglob("*")),
    ]
    assert not [text for text in shown if "s3cr" in text or "t!pw" in text]


def test_a_live_stream_gives_its_newest_frame_and_resumes(web):
    lines = []
    source = open_source(f"{web.url}/camera", on_status=lines.append)
    with closing(source.frames()) as frames:
        before = next(frames)
        time.sleep(1)
        after = next(frames)
        assert source.is_live and after.index > before.index + 5
        web.is_up = False
        threading.Timer(1, setattr, (web, "is_up", True)).start()
        seen = [after]
        while len(lines) < 2:
            seen.append(next(frames))
    assert lines == [f"{web.url}/camera: the stream was lost; reconnecting", ""]
    assert seen[-1].index > seen[-2].index and seen[-1].time > seen[-2].time + 0.8


def test_a_stream_that_stays_lost_ends_with_a_message(web, monkeypatch):
    monkeypatch.setattr(live_stream, "_LONGEST_OUTAGE", 0.5)
    with pytest.raises(JsalError, match="did not come back"):
        for _ in read_frames(f"{web.url}/camera"):
            web.is_up = False


@needs_rtsp
def test_rtsp_resumes_when_its_server_is_restarted(rtsp, caplog):
    with closing(read_frames(rtsp.url)) as frames:
        before = list(islice(frames, 5))
        rtsp.close()
        rtsp.start()
        after = list(islice(frames, 15))
    assert "the stream was lost" in caplog.text and PASSWORD not in caplog.text + after[0].source
    assert np.diff([frame.time for frame in before + after]).min() > 0
    assert after[-1].image[90, :, 2].max() > 200


@needs_rtsp
def test_rtsp_through_the_command(rtsp):
    done = jsal("run", rtsp.url, "--duration=1.5", "--boxes=-", "--overlay=o.mp4")
    assert (done.returncode, done.stderr) == (0, "")
    assert rows(done.stdout)[-1]["source"] == rtsp.url.replace(PASSWORD, "***")
    assert 1.2 < list(read_frames("o.mp4"))[-1].time < 1.5
    refused = jsal("run", rtsp.url.replace("!pw", "!no"))
    assert refused.returncode == 1 and "401" in refused.stderr and "s3cr" not in refused.stderr


@needs_rtsp
def test_a_reader_that_falls_behind_drops_the_backlog(rtsp, monkeypatch):
    def slowly(*arguments, convert=FrameConverter.picture):
        time.sleep(2 / RATE)
        return convert(*arguments)

    monkeypatch.setattr(FrameConverter, "picture", slowly)
    monkeypatch.setattr(live_stream, "_MAX_DELAY", 0.3)
    with closing(read_frames(rtsp.url)) as frames:
        delays = [frame.captured - frame.time for frame in islice(frames, 40)]
    assert np.ptp(delays) < 0.8  # unchecked, it would reach 1.6 s
