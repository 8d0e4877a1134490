"""A picture has the same colours, and the same transparency, however it is stored."""

import io
import struct

import av
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms

from jsal_core import Locator, read_frames
from jsal_core.imaging.arrays import as_picture
from samples import RATE, disc_mask, write_video

SRGB = (200, 70, 50)
# The same colour in other spaces, worked out from the standards' matrices and curves.
DISPLAY_P3, BT2020, BT2020_PQ = (185, 79, 59), (166, 88, 58), (125, 93, 76)


def first_rgb(path):
    return next(read_frames(path)).image[8, 8, ::-1]


def display_p3_profile():
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    colorants = (0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), colorants, strict=True):
        (at,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, at + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif", "a.avif", "a.heic"])
def test_an_rgb_profile_is_applied(tmp_path, name):
    pillow_heif.register_heif_opener()
    Image.new("RGB", (64, 64), DISPLAY_P3).save(tmp_path / name, icc_profile=display_p3_profile())
    assert np.allclose(first_rgb(tmp_path / name), SRGB, atol=4)


def test_a_broken_profile_is_ignored(tmp_path):
    Image.new("RGB", (64, 64), SRGB).save(tmp_path / "a.png", icc_profile=b"no profile")
    assert tuple(first_rgb(tmp_path / "a.png")) == SRGB


@pytest.mark.parametrize(("primaries", "stored"), [("smpte432", DISPLAY_P3), ("bt2020", BT2020)])
def test_wide_gamut_video(tmp_path, primaries, stored):
    def tag(stream):
        stream.codec_context.options = {"x264-params": f"colorprim={primaries}:transfer=bt709"}

    picture = np.full((64, 64, 3), stored[::-1], np.uint8)
    assert np.allclose(
        first_rgb(write_video(tmp_path / "a.mp4", [picture], prepare=tag)), SRGB, atol=8
    )


@pytest.mark.parametrize("name", ["a.heic", "a.avif"])
def test_an_hdr_still(tmp_path, name):
    image, content = Image.new("RGB", (64, 64), BT2020_PQ), io.BytesIO()
    if name == "a.heic":
        tags = {"color_primaries": 9, "transfer_characteristics": 16}
        pillow_heif.from_pillow(image).save(content, quality=95, **tags)
    else:
        image.save(
            content,
            "AVIF",
            quality=95,
            advanced={"color-primaries": "9", "transfer-characteristics": "16"},
        )
    (tmp_path / name).write_bytes(
        content.getvalue().replace(b"nclx\0\1\0\x0d", b"nclx\0\x09\0\x10")
    )
    assert np.allclose(first_rgb(tmp_path / name), SRGB, atol=14)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_fewer_bits_in_a_sixteen_bit_file(tmp_path, bits):
    levels = np.where(disc_mask(), 0.8, 0.2) * (2**bits - 1)
    Image.fromarray(levels.round().astype(np.uint16)).save(tmp_path / "a.tif")
    assert np.unique(next(read_frames(tmp_path / "a.tif")).image).tolist() == [51, 204]


def cutout(colour):
    """BGRA: a disc with a black square in it. What is transparent hides noise."""
    bgr = np.random.default_rng(0).integers(0, 256, (*disc_mask().shape, 3), np.uint8)
    bgr[disc_mask() > 0], bgr[80:100, 86:106] = colour, 0
    return np.dstack((bgr, disc_mask()))


@pytest.mark.parametrize(("colour", "background"), [(255, 0), (20, 255), ((40, 50, 210), 255)])
def test_transparency_is_the_same_in_an_array_a_file_an_animation_and_a_video(
    tmp_path, colour, background
):
    bgra = cutout(colour)
    expected = np.where(bgra[..., 3:] > 0, bgra[..., :3], background)
    image = Image.fromarray(bgra[..., [2, 1, 0, 3]])
    image.save(tmp_path / "a.png")
    image.save(tmp_path / "b.png", save_all=True, append_images=[image.rotate(180)])
    for name, codec, layout in (("a.mov", "qtrle", "argb"), ("a.webm", "libvpx-vp9", "yuva420p")):
        with av.open(tmp_path / name, "w") as file:
            stream = file.add_stream(codec, RATE, width=image.width, height=image.height)
            stream.codec_context.pix_fmt = layout
            stream.codec_context.options = {"lossless": "1"} if "vp9" in codec else {}
            file.mux(stream.encode(av.VideoFrame.from_ndarray(bgra, "bgra")) + stream.encode())
    for picture in (as_picture(bgra), *(next(read_frames(f)).image for f in tmp_path.iterdir())):
        assert np.abs(picture.astype(int) - expected).mean() < 1
    assert Locator().update(bgra).box.width == pytest.approx(61, abs=4)


def test_a_fourth_channel_of_zeros_is_padding():
    bgra = cutout(90) * np.uint8([1, 1, 1, 0])
    assert np.array_equal(as_picture(bgra), bgra[..., :3])
