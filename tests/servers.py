"""Servers on loopback that the tests start for themselves."""

import hashlib
import os
import re
import shutil
import socket
import socketserver
import struct
import subprocess
import threading
import time
from base64 import b64encode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import pytest

from samples import RATE, scene

USER, PASSWORD = "viewer", "s3cr@t!pw"
BASIC = 'Basic realm="x"'
FRAMINGS = {
    "plain": b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: SIZE\r\n\r\nJPEG\r\n",
    "boundary-last": b"content-type: image/jpg\n\nJPEG\n--frame\n",
    "wrong-length": b"frame\r\nContent-Length: 12\r\n\r\nJPEG",
    "bare": b"JPEG",
}
MEDIAMTX = shutil.which("mediamtx")
# CI sets the variable, so that there the tests cannot be skipped unnoticed.
needs_rtsp = pytest.mark.skipif(
    not (os.environ.get("JSAL_TEST_RTSP") or (MEDIAMTX and shutil.which("ffmpeg"))),
    reason="needs mediamtx and ffmpeg",
)


class _Handler(BaseHTTPRequestHandler):
    """/HOW/NAME serves the file NAME in one of several ways, and /camera is Motion JPEG."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.requests.append(self.path)
        self.close_connection = True
        how, _, name = self.path.partition("?")[0][1:].partition("/")
        if login := self.headers["Authorization"]:
            self.server.logins.append(login)
        with suppress(OSError):
            if self.server.offers and not self._is_right(login):
                self.send_response(401)
                for offer in self.server.offers:
                    self.send_header("WWW-Authenticate", offer)
                self.send_header("Content-Length", 0)
                self.end_headers()
            elif how == "camera" and self.server.is_up:
                self._send_camera(FRAMINGS[name or "plain"])
            elif how == "redirect":
                self._start(302, {"Location": self.server.redirect, "Content-Length": 0})
            elif (self.server.folder / name).is_file():
                self._send_file(how, (self.server.folder / name).read_bytes())
            else:
                self.send_error(404)

    def _is_right(self, login):
        if not (login or "").startswith("Digest"):
            return login == "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        said = dict(re.findall(r'(\w+)="?([^",]*)', login))

        def digest(*parts):
            kind = said["algorithm"].replace("-", "")
            return hashlib.new(kind, ":".join(parts).encode()).hexdigest()

        nonces = (said[name] for name in ("nonce", "nc", "cnonce", "qop"))
        secret = digest(USER, "x", PASSWORD)
        return said["response"] == digest(secret, *nonces, digest("GET", self.path))

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_file(self, how, content):
        if how in ("chunked", "slow"):
            self._start(200, {"Transfer-Encoding": "chunked"})
            step = len(content) // 4 + 1
            for start in range(0, len(content), step):
                part = content[start : start + step]
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
                time.sleep(0.6 * (how == "slow"))
            self.wfile.write(b"0\r\n\r\n")
        elif how == "endless":
            self._start(200, {"Content-Length": 2**31 - 1})
            while self.server.is_up:
                self.wfile.write(content)
                time.sleep(0.2)
        else:
            self._start(200, {"Content-Length": len(content)})
            first = len(content) if how == "whole" else len(content) * 3 // 4
            self.wfile.write(content[:first])
            while how == "stalled" and self.server.is_up:
                time.sleep(0.02)
            self.wfile.write(content[first:] * (how == "stalled"))

    def _send_camera(self, framing):
        self._start(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        while self.server.is_up:
            jpeg = cv2.imencode(".jpg", scene(int(time.monotonic() * RATE)))[1].tobytes()
            self.wfile.write(framing.replace(b"SIZE", b"%d" % len(jpeg)).replace(b"JPEG", jpeg))
            time.sleep(1 / RATE)


@contextmanager
def http_server(folder, tls=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.folder, server.requests, server.is_up = folder, [], True
    server.offers, server.logins = [], []  # the kinds of login that it asks for, and those it got
    server.host = f"127.0.0.1:{server.server_port}"
    server.url = f"{'https' if tls else 'http'}://{server.host}"
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    thread = threading.Thread(target=server.serve_forever, args=(0.02,))
    thread.start()
    try:
        yield server
    finally:
        server.is_up = False
        server.shutdown()
        server.server_close()
        thread.join()


class RtspServer:
    """mediamtx, with ffmpeg publishing `video` to it in a loop. Reading needs the password."""

    def __init__(self, folder, video):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"rtsp://{USER}:{PASSWORD}@127.0.0.1:{self.port}/cam"
        self._video, self._config, self._processes = video, folder / "mediamtx.yml", []
        off = "".join(f"{name}: no\n" for name in ("rtmp", "hls", "webrtc", "srt"))
        self._config.write_text(
            f"logLevel: error\nrtspAddress: 127.0.0.1:{self.port}\nrtspTransports: [tcp]\n{off}"
            "authInternalUsers:\n"
            "- {user: any, permissions: [{action: publish}]}\n"
            f"- {{user: {USER}, pass: '{PASSWORD}', permissions: [{{action: read}}]}}\n"
            "paths: {cam: }\n"
        )

    def start(self):
        """Returns once the stream can be read."""
        self._launch(MEDIAMTX, self._config)
        while not self._answer():
            time.sleep(0.02)
        source = ["-re", "-stream_loop", "-1", "-i", self._video, "-an", "-c", "copy"]
        target = ["-rtsp_transport", "tcp", "-f", "rtsp", f"rtsp://127.0.0.1:{self.port}/cam"]
        self._launch("ffmpeg", "-v", "quiet", *source, *target)
        while b" 200 " not in self._answer():
            time.sleep(0.02)

    def close(self):
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()

    def _launch(self, *words):
        quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        self._processes.append(subprocess.Popen(words, cwd=self._config.parent, **quiet))

    def _answer(self):
        assert all(process.poll() is None for process in self._processes)
        login = b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        request = f"DESCRIBE rtsp://127.0.0.1:{self.port}/cam RTSP/1.0\r\nCSeq: 1\r\n"
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 2) as peer:
            peer.sendall(f"{request}Authorization: Basic {login}\r\n\r\n".encode())
            return peer.recv(64)
        return b""


class _RtspHandler(socketserver.StreamRequestHandler):
    """Just enough RTSP and RTP for one H.264 stream, with the habits that its server is given."""

    def handle(self):
        camera, self.count, self.udp_port = self.server, 0, None
        with suppress(OSError):
            while request := b"".join(iter(self._line, b"")).decode("latin-1"):
                if not (asked := re.search(r"([A-Z_]+) rtsp.*CSeq: (\d+)", request, re.DOTALL)):
                    continue
                status, extra, body = self._answer(asked[1], request)
                head = f"RTSP/1.0 {status}\r\nCSeq: {asked[2]}\r\nSession: 1\r\n{extra}"
                self.wfile.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
                if asked[1] == "PLAY":
                    camera.plays += 1
                    return self._play()
        return None

    def _line(self):
        line = self.rfile.readline()
        return line if line.strip() else b""

    def _answer(self, method, request):
        camera, ports = self.server, re.search(r"client_port=(\d+)-\d+", request)
        camera.requests += 1
        camera.logins += re.findall(r"Authorization: (.*)", request)
        if camera.is_locked:
            return "401 Unauthorized", f"WWW-Authenticate: {BASIC}\r\n", ""
        if method == "DESCRIBE" and camera.redirect:
            return "302 Moved Temporarily", f"Location: {camera.redirect}\r\n", ""
        if method == "DESCRIBE":
            length = f"a=range:npt=0-{camera.length}\r\n" if camera.length else ""
            media = "m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:v\r\n"
            return "200 OK", "", f"v=0\r\ns=camera\r\nt=0 0\r\n{length}{media}"
        if method != "SETUP":
            return "200 OK", "", ""
        if bool(ports) != camera.is_udp:
            return "461 Unsupported Transport", "", ""
        self.udp_port = ports and int(ports[1])
        transport = f"RTP/AVP;unicast;{ports[0]}" if ports else "RTP/AVP/TCP;interleaved=0-1"
        return "200 OK", f"Transport: {transport}\r\n", ""

    def _play(self):
        camera = self.server
        for index in range(camera.skipped, len(camera.frames)):
            if not camera.is_up:
                return
            units = [unit for unit in re.split(b"\0?\0\0\1", camera.frames[index]) if unit]
            for unit in units:
                self.count += 1
                kind, stamp = 96 + 128 * (unit is units[-1]), round(90000 * camera.stamp(index))
                self._send(struct.pack(">BBHII", 128, kind, self.count, stamp, 1) + unit)
            time.sleep(camera.interval)

    def _send(self, packet):
        if self.udp_port:
            with socket.socket(type=socket.SOCK_DGRAM) as udp:
                udp.sendto(packet, ("127.0.0.1", self.udp_port))
        else:
            self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)


@contextmanager
def rtsp_camera(count=200, key_interval=10, **habits):
    """It sends `count` frames to each reader, and then hangs up."""
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt, codec.framerate = 160, 96, "yuv420p", RATE
    codec.options = {"tune": "zerolatency", "g": str(key_interval), "sc_threshold": "0"}
    pictures = (av.VideoFrame.from_ndarray(scene(i, (160, 96)), "bgr24") for i in range(count))
    camera = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _RtspHandler)
    usual = {"length": 0, "skipped": 0, "interval": 1 / RATE, "stamp": lambda index: index / RATE}
    usual |= {"is_udp": False, "is_locked": False, "redirect": None}
    vars(camera).update(
        usual | habits, is_up=True, plays=0, requests=0, logins=[], daemon_threads=True
    )
    camera.frames = [bytes(packet) for picture in pictures for packet in codec.encode(picture)]
    camera.host = f"127.0.0.1:{camera.server_address[1]}"
    camera.url = f"rtsp://{camera.host}/video"
    thread = threading.Thread(target=camera.serve_forever, args=(0.02,))
    thread.start()
    try:
        yield camera
    finally:
        camera.is_up = False
        camera.shutdown()
        camera.server_close()
        thread.join()
