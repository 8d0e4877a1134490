import errno
import os
import shutil
import socket
import subprocess
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from jsal_core import JsalError, read_frames
from jsal_core.media.sources import open_source
from samples import RATE, SIZE, difference, scene, write_video

KINDS = [
    ("a.mp4", "libx264"),
    ("a.mkv", "libx264"),
    ("a.ts", "libx264"),
    ("a.avi", "libx264"),
    ("a.h264", "libx264"),
    ("b.avi", "mpeg4"),
    ("a.mpg", "mpeg2video"),
    ("a.wmv", "wmv2"),
    ("a.webm", "libvpx"),
    ("a.ogv", "libvpx"),
    (f"100% %d 映画{'' if os.name == 'nt' else ':'} é.MOV", "libx264"),
]


@pytest.mark.parametrize(("name", "codec"), KINDS)
def test_every_frame_with_its_time_and_exact_seeking(tmp_path, name, codec):
    source = open_source(write_video(tmp_path / name, codec=codec))
    frames = list(source.frames())
    assert [frame.index for frame in frames] == list(range(50))
    assert np.allclose([frame.time for frame in frames], np.arange(50) / RATE)
    assert list(source.times()) == [frame.time for frame in frames]
    assert max(difference(frame.image, scene(frame.index)) for frame in frames) < 4
    for index in (1, 11, 12, 13, 30, 49):
        sought = next(source.frames(index))
        assert (sought.index, sought.time) == (index, frames[index].time)
        assert np.array_equal(sought.image, frames[index].image)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="PyAV cannot encode Theora")
def test_seeking_in_theora_with_repeated_frames(tmp_path):
    wall, square = "color=0x507850:160x120:r=25:d=4", "color=red:30x30:r=25:d=4"
    graph = f"{wall}[a];{square}[b];[a][b]overlay='20+floor(t*5)*4':45"
    command = ["ffmpeg", "-v", "error", "-filter_complex", graph, "-c:v", "libtheora", "-g", "12"]
    subprocess.run([*command, tmp_path / "a.ogv"], check=True)
    source = open_source(tmp_path / "a.ogv")
    for frame in list(source.frames()):
        assert np.array_equal(next(source.frames(frame.index)).image, frame.image)


def test_variable_rate_counts_from_zero(tmp_path):
    times = [5, 5.01, 5.5, 7, 7.04]
    path = write_video(tmp_path / "a.mkv", [scene()] * 5, times=times)
    assert np.allclose([frame.time for frame in read_frames(path)], np.array(times) - 5)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_phone_rotation_and_mirroring(tmp_path, quarters, mirror):
    stored = scene()
    stored[:40, :40] = 255
    path = write_video(
        tmp_path / "a.mp4",
        [stored],
        prepare=lambda s: s.set_display_rotation(90 * quarters, mirror),
    )
    upright = np.rot90(stored, quarters)[:, :: -1 if mirror else 1]
    assert difference(next(read_frames(path)).image, upright.copy()) < 4


def test_pixels_that_are_not_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    frame = next(read_frames(write_video(tmp_path / "a.mp4", [scene()], prepare=widen)))
    assert frame.image.shape == (SIZE[1], 2 * SIZE[0], 3)


def test_a_size_that_changes_midway(tmp_path):
    parts = [
        write_video(tmp_path / "a.ts", [scene(0, size)] * 20).read_bytes()
        for size in (SIZE, (160, 120))
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    source = open_source(tmp_path / "joined.ts")
    frames = list(source.frames())
    assert [frame.image.shape[1] for frame in frames] == [320] * 20 + [160] * 20
    assert np.allclose(np.diff([frame.time for frame in frames]), 1 / RATE)
    assert next(source.frames(25)).time == frames[25].time


def test_an_aspect_that_changes_midway(tmp_path):
    def part(pixel_aspect):
        def prepare(stream):
            stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)

        return write_video(tmp_path / "a.ts", [scene()] * 20, prepare=prepare).read_bytes()

    (tmp_path / "joined.ts").write_bytes(part(1) + part(2))
    widths = [frame.image.shape[1] for frame in read_frames(tmp_path / "joined.ts")]
    assert widths[:18] == [320] * 18 and widths[20:] == [640] * 20


@pytest.mark.parametrize("name", ["a.mjpeg", "a.dat", "a"])
@pytest.mark.parametrize("is_multipart", [False, True])
def test_motion_jpeg_streams_are_videos(tmp_path, name, is_multipart):
    parts = [cv2.imencode(".jpg", scene(index))[1].tobytes() for index in range(6)]
    header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
    parts = [header % len(part) + part + b"\r\n" if is_multipart else part for part in parts]
    (tmp_path / name).write_bytes(b"".join(parts))
    frames = list(read_frames(tmp_path / name))
    assert len(frames) == 6 and difference(frames[5].image, scene(5)) < 4


def test_lack_of_memory_is_not_called_damage(tmp_path, clip, monkeypatch):
    def exhausted(*_, **__):
        raise av.error.MemoryError(errno.ENOMEM, "Cannot allocate memory")

    cv2.imwrite(str(tmp_path / "a.png"), scene())
    monkeypatch.setattr("av.open", exhausted)
    monkeypatch.setattr("PIL.PngImagePlugin.PngImageFile.load_prepare", exhausted)
    for path in (clip, tmp_path / "a.png"):
        with pytest.raises(JsalError, match="not enough memory"):
            list(read_frames(path))


def test_interlaced_frames_lose_their_combing(tmp_path):
    def interlace(stream):
        stream.codec_context.options = {"x264-params": "tff=1"}

    woven = [scene(8 * index) for index in range(6)]
    for index, picture in enumerate(woven):
        picture[1::2] = scene(8 * index + 4)[1::2]
    frames = list(read_frames(write_video(tmp_path / "a.mp4", woven, prepare=interlace)))
    assert np.allclose([frame.time for frame in frames], np.arange(6) / RATE)
    combing = [
        difference(p[60:120:2, :, 1], p[61:120:2, :, 1]) for p in (frames[3].image, woven[3])
    ]
    assert combing[0] < 0.5 * combing[1]


def test_ten_bit_hdr_is_not_washed_out(tmp_path):
    def tag(stream):
        stream.codec_context.pix_fmt = "yuv420p10le"
        stream.codec_context.options = {"x264-params": "transfer=smpte2084:colorprim=bt2020"}

    paper_white = np.full((64, 64, 3), 148, np.uint8)  # 58% of the PQ signal
    path = write_video(tmp_path / "a.mp4", [paper_white], prepare=tag)
    assert 210 < next(read_frames(path)).image.mean() < 240


def test_untagged_hd_is_taken_for_bt709(tmp_path):
    planes = np.repeat(np.uint8([63, 63, 63, 63, 102, 240]), 180 * 1280).reshape(-1, 1280)  # red
    with av.open(tmp_path / "a.mkv", "w") as file:
        stream = file.add_stream("ffv1", RATE, width=1280, height=720)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")) + stream.encode())
    assert np.allclose(next(read_frames(tmp_path / "a.mkv")).image[9, 9], (0, 0, 255), atol=3)


@pytest.mark.parametrize(
    "name", ["a.mp4", "a.mkv", "a.avi", "a.ts", "a.wmv", "a.flv", "a.mxf", "a.ogv"]
)
def test_a_truncated_video_yields_its_frames_first(tmp_path, name):
    codec = {"a.mxf": "mpeg2video", "a.ogv": "libvpx"}.get(name, "libx264")
    muxer = {"a.mp4": {"movflags": "faststart"}, "a.ogv": {"page_duration": "40000"}}.get(name)
    path = write_video(tmp_path / name, codec=codec, muxer=muxer)
    assert len(list(read_frames(path))) == 50
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10 | 1])
    frames = []
    with pytest.raises(JsalError, match=f"{name}: truncated"):
        frames.extend(read_frames(path))
    assert 10 < len(frames) < 50


def test_files_that_are_not_videos(tmp_path, clip):
    with av.open(tmp_path / "song.mp4", "w") as file, av.open(clip) as original:
        copy = file.add_stream_from_template(original.streams.audio[0])
        for packet in filter(lambda packet: packet.size, original.demux(audio=0)):
            packet.stream = copy
            file.mux(packet)
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("Some notes.\n" * 400)
    (tmp_path / "text.mp4").write_text("Some notes.")
    (tmp_path / "no index.mp4").write_bytes(clip.read_bytes()[:9000])
    for name, cause in {
        "song.mp4": "audio only",
        "empty.mp4": "the file is empty",
        "notes.txt": ".*not a video",
        "text.mp4": "not a video",
        "no index.mp4": ".*truncated",
        "missing.mp4": "no such file",
    }.items():
        with pytest.raises(JsalError, match=f"{name}: {cause}"):
            read_frames(tmp_path / name)


def test_a_playlist_opens_no_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        (tmp_path / "a.m3u8").write_text(playlist)
        with pytest.raises(JsalError):
            read_frames(tmp_path / "a.m3u8")
        with pytest.raises(BlockingIOError):
            server.accept()


def test_the_demo_is_there_and_small():
    source = open_source("demo")
    assert source.files[0].stat().st_size < 2_000_000 and len(source.times()) > 100
