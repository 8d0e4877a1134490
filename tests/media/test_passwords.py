"""A password goes only to the host that was named, is tried once, and appears nowhere."""

import logging
from contextlib import closing
from pathlib import Path

import pytest

from jsal_core import JsalError, read_frames
from jsal_core.media.address import Address
from samples import jsal, rows, write_video
from servers import BASIC, PASSWORD, USER, http_server, rtsp_camera

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]


def digest(algorithm):
    return f'Digest realm="x", nonce="n", qop="auth", algorithm={algorithm}'


@pytest.mark.parametrize(
    ("typed", "name", "login"),
    [
        ("rtsp://me:a@b@cam:554/x", "rtsp://***@cam:554/x", ("me", "a@b")),
        ("RTSP://SITE\\front desk:a%2F [b]@cam", "rtsp://***@cam", ("SITE\\front desk", "a/ [b]")),
        ("http://token@[::1]:81/", "http://***@[::1]:81/", ("token", "")),
        (
            "http://cam/v?user=me&psw=a&b/c&channel=1",
            "http://cam/v?user=***&psw=***&***&channel=1",
            None,
        ),
        ("rtsp://cam/channel=1_password=a/b.sdp?x", "rtsp://cam/channel=***", None),
        ("http://me:a@cam/v?to=ann@mail.test", "http://***@cam/v?to=***", ("me", "a")),
        ("https://cam/a@2x.mp4#t", "https://cam/a@2x.mp4", None),
        ("http://10.0.0.1:81/a@2x.mp4", "http://10.0.0.1:81/a@2x.mp4", None),
    ],
)
def test_addresses_as_people_type_them(typed, name, login):
    address = Address.parse(f" {typed}\n")
    assert (address.name, address.login) == (name, login)
    assert Address.parse(name).name == name


@pytest.mark.parametrize(
    "typed",
    [
        "me:se#cret@cam",
        "me:12/secret@cam/x",
        "me:a@b/secret@cam",
        "me:a?secret@cam",
        "cam/?p=a#secret",
    ],
)
def test_an_address_with_two_readings_is_refused(typed):
    with pytest.raises(JsalError, match=r"^rtsp://\*\*\*: .* two ways; .*%23") as refusal:
        Address.parse(f"rtsp://{typed}")
    assert "cret" not in str(refusal.value)


def test_a_password_is_used_and_shown_nowhere(web, here):
    write_video(here / "a.mp4")
    web.offers = [BASIC]
    url = f"http://{USER}:{PASSWORD}@{web.host}/whole/a.mp4?pw={PASSWORD}"
    runs = [
        jsal("run", url, "--boxes=-", "--events=e.csv", "--method=patch"),
        jsal("run", url, "a.mp4", "--mot=mot", "--boxes=-", "--method=patch"),
        jsal("run", url.replace(USER, "SITE\\front desk")),
        jsal("run", url.replace("http", "ftp")),
        jsal("run", url, "--fps=3"),
        jsal("run", "a.mp4", f"--preset={url}"),
        jsal("eval", url, "masks"),
        jsal("gui", "demo", url),
        jsal(url.replace(USER, "SITE\\ann")),
    ]
    assert [done.returncode for done in runs] == [0, 0, 1, 1, 1, 1, 1, 2, 2]
    assert len(rows(runs[0].stdout)) >= 50
    shown = [done.stdout + done.stderr for done in runs]
    shown += [Path("e.csv").read_text(), *map(str, here.rglob("*"))]
    assert not [text for text in shown if "s3cr" in text or "t!pw" in text]


def test_nothing_logs_a_password(web, here, caplog):
    write_video(here / "a.ts")
    with caplog.at_level(logging.DEBUG):
        assert list(read_frames(f"{web.url}/chunked/a.ts?pw=marigold"))
    assert "marigold" not in caplog.text


@pytest.mark.parametrize(
    "offers", [[BASIC], ["Basic"], [digest("MD5")], [BASIC, digest("SHA-256"), digest("MD5")]]
)
def test_each_kind_of_login_works_and_is_tried_once(web, here, offers):
    write_video(here / "a.ts")
    web.offers = offers
    assert len(list(read_frames(f"http://{USER}:{PASSWORD}@{web.host}/chunked/a.ts"))) == 50
    for login, message in ((f"{USER}:typo@", "password was refused"), ("", "is missing")):
        with pytest.raises(JsalError, match=message):
            read_frames(f"http://{login}{web.host}/chunked/a.ts")
    assert [login.split()[0] for login in web.logins] == [offers[-1].split()[0]] * 2


def test_a_password_that_is_changed_midway_is_not_tried_again(web):
    with (
        closing(read_frames(f"http://{USER}:old@{web.host}/camera")) as frames,
        pytest.raises(JsalError, match="refused"),
    ):
        for _ in frames:
            web.offers, web.is_up = [BASIC], False
    assert len(web.logins) == 1


def test_a_redirect_takes_no_password_to_another_server(web, here):
    with http_server(here) as other, pytest.raises(JsalError):
        web.offers = other.offers = [BASIC]
        web.redirect = f"{other.url}/whole/a.mp4"
        read_frames(f"http://{USER}:{PASSWORD}@{web.host}/redirect")
    assert other.requests and not other.logins


def test_nor_does_an_rtsp_redirect():
    with (
        rtsp_camera(1, is_locked=True) as other,
        rtsp_camera(1, redirect=other.url) as camera,
        pytest.raises(JsalError),
    ):
        next(read_frames(f"rtsp://{USER}:{PASSWORD}@{camera.host}/video"))
    assert other.requests and not other.logins


def test_a_refused_rtsp_login_is_tried_once():
    with rtsp_camera(1, is_locked=True) as camera, pytest.raises(JsalError, match="was refused"):
        next(read_frames(f"rtsp://{USER}:typo@{camera.host}/video"))
    assert len(camera.logins) == 1
