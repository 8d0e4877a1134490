"""Addresses and pipes."""

import gc
import os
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

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image

from jsal_core import JsalError, read_frames
from jsal_core.media import byte_streams, http_body, live_stream
from jsal_core.media.motion_jpeg import well_framed
from jsal_core.media.presentation import FrameConverter
from jsal_core.media.sources import open_source
from samples import COMMAND, RATE, beep_time, jsal, rows, scene, write_video
from servers import FRAMINGS, PASSWORD, USER, http_server, needs_rtsp, rtsp_camera

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]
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


@pytest.mark.parametrize("name", ["a.ts", "a.mkv"])
def test_a_file_of_unknown_length_that_comes_slowly_is_read_once_and_whole(web, here, name):
    path = write_video(here / name)
    source = open_source(f"{web.url}/slow/{name}")
    assert not source.is_live
    assert_same_frames(source.frames(), path)


def test_live_makes_any_address_reconnect(web, here):
    write_video(here / "a.ts")
    with closing(read_frames(f"{web.url}/chunked/a.ts", live=True)) as frames:
        assert any(frame.index > 60 for frame in frames) and len(web.requests) > 1
    with pytest.raises(JsalError, match="only an address"):
        read_frames("a.ts", live=True)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_frames_come_before_the_download_is_complete(web, here, name):
    muxer = {"movflags": "faststart"} if name == "a.mp4" else {}
    path = write_video(here / name, [scene(i) for i in range(12 * RATE)], muxer=muxer)
    source = open_source(f"{web.url}/stalled/{name}")
    frames = source.frames()
    first = next(frames)
    assert source.is_arriving
    web.is_up = False  # which lets the rest come
    assert_same_frames([first, *frames], path)
    assert len(source.times()) == 12 * RATE and next(source.frames(70)).index == 70


def test_a_served_file_keeps_its_sound(web, here):
    write_video(here / "a.mkv", sound="aac")
    assert jsal("run", f"{web.url}/whole/a.mkv", "--method=patch", "--overlay=o.mp4").stderr == ""
    assert beep_time("o.mp4") == pytest.approx(1, abs=0.05)


def test_duration_holds_when_the_stated_length_is_false(web, here):
    write_video(here / "a.ts")
    done = jsal("run", f"{web.url}/endless/a.ts", "--start=1", "--duration=2", timeout=100)
    assert done.returncode == 0 and len({row["frame"] for row in rows(done.stdout)}) == 2 * RATE


@pytest.mark.parametrize("name", ["a.heic", "a.jpg", "a.png", "a.tiff", "a.webp", "a.gif"])
def test_a_picture_from_a_pipe_or_an_address_is_the_files(web, here, name):
    pillow_heif.register_heif_opener()
    exif, pages = Image.Exif(), [Image.fromarray(scene(i, (1200, 700))) for i in (0, 9)]
    exif[ExifTags.Base.Orientation] = 6
    more = {"save_all": True, "append_images": pages[1:]} if name == "a.gif" else {"exif": exif}
    pages[0].save(name, **more, **({"tile_size": 512} if name == "a.heic" else {}))
    assert_same_frames(read_frames(f"{web.url}/chunked/{name}"), name)
    if name in ("a.heic", "a.jpg"):
        command = [*COMMAND, "run", "-", "--method=patch", "--boxes=-", "--overlay=o.png"]
        piped = subprocess.run(command, input=Path(name).read_bytes(), capture_output=True)
        expected = [
            row | {"source": "-"} for row in rows(jsal("run", name, "--method=patch").stdout)
        ]
        assert rows(piped.stdout.decode()) == expected and Path("o.png").is_file()


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_pictures_one_after_another_are_a_video(web, here, suffix):
    Path("all").write_bytes(b"".join(cv2.imencode(suffix, scene(i))[1].tobytes() for i in range(9)))
    assert [frame.index for frame in read_frames(f"{web.url}/chunked/all")] == [*range(9)]


def test_a_download_is_deleted(web, here, monkeypatch):
    write_video(here / "a.mp4")
    (here / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(here / "temp"))
    frames = read_frames(f"{web.url}/whole/a.mp4")
    assert next(frames).source == f"{web.url}/whole/a.mp4" and list(Path("temp").iterdir())
    del frames
    gc.collect()
    with pytest.raises(JsalError, match="cut short"):
        read_frames(f"{web.url}/cut/a.mp4")
    gc.collect()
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
    monkeypatch.setattr(http_body, "_PATIENCE", 0.5)
    local = write_video(here / "a.mp4")
    web.redirect = local.as_uri()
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


def test_a_stream_that_stays_lost_ends_with_the_duration(web):
    with pytest.raises(JsalError, match="did not come back"):
        for _ in open_source(f"{web.url}/camera", until=1).frames():
            web.is_up = False


def test_a_stream_is_waited_for_however_long_it_is_lost(web, monkeypatch):
    later = 0
    monkeypatch.setattr(live_stream, "perf_counter", lambda: time.perf_counter() + later)

    def lose(line):
        nonlocal later
        later += 8 * 3600 * bool(line)
        threading.Timer(0.8, setattr, (web, "is_up", True)).start()

    with closing(open_source(f"{web.url}/camera", on_status=lose).frames()) as frames:
        next(frames)
        web.is_up = False
        assert any(frame.time > 8 * 3600 for frame in frames)


@pytest.mark.parametrize("framing", FRAMINGS)
def test_motion_jpeg_in_loose_framings(web, framing):
    with closing(read_frames(f"{web.url}/camera/{framing}")) as frames:
        assert [frame.image.shape for frame in islice(frames, 5)] == [scene().shape] * 5
    assert len(web.requests) == 1


@pytest.mark.parametrize("step", [1, 7, 10**6])
def test_jpegs_are_found_past_thumbnails_and_cut_ones(step):
    plain = cv2.imencode(".jpg", scene(0, (64, 48)))[1].tobytes()
    with_thumbnail = plain[:2] + b"\xff\xe1" + (len(plain) + 2).to_bytes(2) + plain + plain[2:]
    sent = b"\r\n--x\r\n".join([b"", with_thumbnail, plain[:-40], plain])
    parts = well_framed(sent[at : at + step] for at in range(0, len(sent), step))
    assert [part.partition(b"\r\n\r\n")[2][:-2] for part in parts] == [with_thumbnail, plain]


def test_a_recorders_playback_is_read_once_with_every_frame():
    with rtsp_camera(50, length=2, interval=0) as recorder:
        assert [frame.index for frame in read_frames(recorder.url)] == [*range(50)]
        recorder.length = 60
        with pytest.raises(JsalError, match="truncated"):
            list(read_frames(recorder.url))
    assert recorder.plays == 2


@pytest.mark.parametrize(
    "habits",
    [
        {"stamp": lambda index: index / RATE / 4},
        {"stamp": lambda index: index / RATE * 3},
        {"stamp": lambda index: index / RATE + 3600 * (index > 20)},
        {"stamp": lambda index: index / RATE + 3600 * (index < 20)},
        {"is_udp": True},
        {"interval": 2, "stamp": lambda index: 2 * index},
    ],
)
def test_times_follow_our_clock_whatever_the_cameras_habits(habits):
    with rtsp_camera(**habits) as camera, closing(read_frames(camera.url)) as frames:
        first = next(frames)
        last = next(frame for frame in frames if frame.captured > first.captured + 3.5)
    assert last.time - first.time == pytest.approx(last.captured - first.captured, abs=1.1)
    assert camera.plays == 1


def test_a_key_frame_that_is_far_off_is_waited_for():
    habits = {"skipped": 1, "interval": 0.2, "stamp": lambda index: index / 5}
    with rtsp_camera(100, 85, **habits) as camera, closing(read_frames(camera.url)) as frames:
        assert next(frames).image.shape == (96, 160, 3) and camera.plays == 1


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
    assert rows(done.stdout)[-1]["source"] == rtsp.url.replace(f"{USER}:{PASSWORD}", "***")
    assert 1.2 < list(read_frames("o.mp4"))[-1].time < 1.5
    refused = jsal("run", rtsp.url.replace("!pw", "!no"))
    assert (
        refused.returncode == 1 and "was refused" in refused.stderr and "s3cr" not in refused.stderr
    )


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
