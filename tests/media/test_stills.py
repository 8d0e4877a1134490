import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from jsal_core import JsalError, read_frames
from jsal_core.media.sources import open_source
from samples import difference, disc_mask, scene

RGB = Image.fromarray(scene()[..., ::-1])


def read(path):
    (frame,) = read_frames(path)
    assert (frame.index, frame.time) == (0, 0) and frame.image.flags.writeable
    return frame.image


@pytest.mark.parametrize(
    "name", ["a.JPG", "a.png", "a.webp", "a.avif", "a.tif", "a.bmp", "図 %d.gif"]
)
def test_formats(tmp_path, name):
    RGB.save(tmp_path / name)
    assert difference(read(tmp_path / name), scene()) < 4


@pytest.mark.parametrize("name", ["a.jpg", "a.mp4", "a"])
def test_content_counts_rather_than_the_suffix(tmp_path, name):
    RGB.save(tmp_path / name, "PNG")
    assert np.array_equal(read(tmp_path / name), scene())


@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (2, "FLIP_LEFT_RIGHT"),
        (3, "ROTATE_180"),
        (4, "FLIP_TOP_BOTTOM"),
        (5, "TRANSPOSE"),
        (7, "TRANSVERSE"),
        (6, "ROTATE_90"),
        (8, "ROTATE_270"),
    ],
)
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.avif"])
def test_exif_orientation(tmp_path, name, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    RGB.transpose(Image.Transpose[stored]).save(tmp_path / name, exif=exif)
    assert difference(read(tmp_path / name), scene()) < 3


@pytest.mark.parametrize("only_in_exif", [False, True])
def test_heic_is_turned_exactly_once(tmp_path, only_in_exif):
    exif = Image.Exif()
    exif[0x0112] = 1 if only_in_exif else 6
    heif = pillow_heif.from_pillow(RGB.transpose(Image.Transpose.ROTATE_90))
    heif.save(tmp_path / "a.HEIC", exif=exif.tobytes(), quality=90)
    entry = struct.pack(">HHI", 0x0112, 3, 1)
    content = (tmp_path / "a.HEIC").read_bytes().replace(entry + b"\0\1", entry + b"\0\6")
    (tmp_path / "a.HEIC").write_bytes(content)
    assert difference(read(tmp_path / "a.HEIC"), scene()) < 3


def test_sixteen_bit_and_cmyk(tmp_path):
    Image.fromarray(scene()[..., 2].astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert np.array_equal(read(tmp_path / "a.png")[..., 0], scene()[..., 2])
    RGB.convert("CMYK").save(tmp_path / "a.jpg")
    assert difference(read(tmp_path / "a.jpg"), scene()) < 3


@pytest.mark.parametrize(("drawn", "background"), [(40, 255), (255, 0)])
def test_what_is_transparent_is_a_plain_background(tmp_path, drawn, background):
    hidden = np.random.default_rng(0).integers(0, 256, scene().shape, np.uint8)
    hidden[disc_mask() > 0] = drawn
    Image.fromarray(np.dstack((hidden, disc_mask()))).save(tmp_path / "a.png")
    assert np.array_equal(
        read(tmp_path / "a.png")[..., 0], np.where(disc_mask(), drawn, background)
    )


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_an_animation_is_a_video(tmp_path, name):
    first, *others = (Image.fromarray(scene(10 * index)[..., ::-1]) for index in range(3))
    first.save(tmp_path / name, save_all=True, append_images=others, duration=[50, 200, 50])
    source = open_source(tmp_path / name)
    assert [frame.time for frame in source.frames()] == list(source.times()) == [0, 0.05, 0.25]
    assert difference(next(source.frames(2)).image, scene(20)) < 4


def test_an_animation_keeps_one_backdrop_wherever_it_is_started(tmp_path):
    pages = [
        Image.fromarray(np.dstack([np.full_like(disc_mask(), level)] * 3 + [disc_mask() * seen]))
        for level, seen in ((9, 0), (255, 1), (120, 1))
    ]
    pages[0].save(tmp_path / "a.png", save_all=True, append_images=pages[1:])
    source = open_source(tmp_path / "a.png")
    assert [frame.image[0, 0, 0] for frame in [*source.frames(2), *source.frames()]] == [0] * 4


def test_a_folder_in_natural_order_without_its_litter(tmp_path):
    for name in ("10.png", "2.PNG", "b1.jpg", "A3.jpg"):
        RGB.save(tmp_path / name)
    for name in (".DS_Store", "._2.PNG", "Thumbs.db", "notes.txt"):
        (tmp_path / name).write_text("litter")
    (tmp_path / "inner.jpg").mkdir()
    frames = list(read_frames(tmp_path))
    assert [f.source for f in frames] == [
        str(tmp_path / n) for n in ("2.PNG", "10.png", "A3.jpg", "b1.jpg")
    ]
    assert [frame.time for frame in frames] == [0] * 4
    assert [frame.time for frame in read_frames(tmp_path, fps=2)] == [0, 0.5, 1, 1.5]


def test_bad_pictures_are_named_after_the_good_ones(tmp_path):
    for name in ("1.jpg", "3.jpg"):
        RGB.save(tmp_path / name)
    (tmp_path / "0.jpg").touch()
    (tmp_path / "2.jpg").write_bytes((tmp_path / "1.jpg").read_bytes()[:2000])
    frames = []
    with pytest.raises(JsalError, match=r"0.jpg: the file is empty\n.*2.jpg: truncated"):
        frames.extend(read_frames(tmp_path))
    assert [frame.index for frame in frames] == [1, 3]


@pytest.mark.parametrize(("side", "is_refused"), [(14200, False), (17000, True), (90000, True)])
def test_the_size_limit_acts_on_the_header(tmp_path, side, is_refused):
    RGB.save(tmp_path / "a.png")
    content = bytearray((tmp_path / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    if is_refused:
        with pytest.raises(JsalError, match="limit of 256 megapixels"):
            open_source(tmp_path / "a.png")
    else:
        assert not open_source(tmp_path / "a.png").is_timed
