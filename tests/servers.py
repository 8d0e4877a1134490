"""Servers on loopback that the tests start for themselves."""

import os
import shutil
import socket
import subprocess
import threading
import time
from base64 import b64encode
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import pytest

from samples import RATE, scene

USER, PASSWORD = "viewer", "s3cr@t!pw"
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
        login = "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        with suppress(OSError):
            if self.server.is_locked and self.headers["Authorization"] != login:
                self._start(401, {"WWW-Authenticate": 'Basic realm="x"', "Content-Length": 0})
            elif how == "camera" and self.server.is_up:
                self._send_camera()
            elif how == "redirect":
                self._start(302, {"Location": (self.server.folder / name).as_uri()})
            elif (self.server.folder / name).is_file():
                self._send_file(how, (self.server.folder / name).read_bytes())
            else:
                self.send_error(404)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_file(self, how, content):
        if how in ("chunked", "slow", "slow-tagged"):
            tag = {"ETag": '"1"'} if how == "slow-tagged" else {}
            self._start(200, {"Transfer-Encoding": "chunked", **tag})
            step = len(content) // 4 + 1
            for start in range(0, len(content), step):
                part = content[start : start + step]
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
                time.sleep(0.6 * (how != "chunked"))
            self.wfile.write(b"0\r\n\r\n")
        else:
            self._start(200, {"Content-Length": len(content)})
            self.wfile.write(content if how == "whole" else content[: len(content) // 2])
            while how == "stalled" and self.server.is_up:
                time.sleep(0.02)

    def _send_camera(self):
        self._start(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        while self.server.is_up:
            jpeg = cv2.imencode(".jpg", scene(int(time.monotonic() * RATE)))[1].tobytes()
            header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
            self.wfile.write(header % len(jpeg) + jpeg + b"\r\n")
            time.sleep(1 / RATE)


@contextmanager
def http_server(folder, tls=None):
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    server.folder, server.requests, server.is_up, server.is_locked = folder, [], True, False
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
