"""`jsal run` on a 720p RTSP stream whose server is restarted twice. Needs mediamtx and ffmpeg."""

import argparse
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import psutil

from inputs import Inputs
from measuring import JSAL, heading, row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import RtspServer

_OUTAGE = 3  # seconds
_WINDOW = 250  # rows that a delay is the median of


def measure(minutes, video, folder):
    delays = []  # for each row: when it came, less its frame's time

    def read(lines):
        next(lines)
        delays.extend(perf_counter() - float(line.split(",")[2]) for line in lines)

    heading("Third", "Resumed after", "Delay's growth", "Memory at its start", "At its end")
    with closing(RtspServer(folder, video)) as server:
        server.start()
        with psutil.Popen([*JSAL, "run", server.url], stdout=subprocess.PIPE, text=True) as process:
            reader = threading.Thread(target=read, args=[process.stdout])
            reader.start()
            for third in (1, 2, 3):
                if third > 1:
                    server.close()
                    sleep(_OUTAGE)
                    server.start()
                began, count = perf_counter(), len(delays)
                while len(delays) == count and process.poll() is None:
                    sleep(0.01)
                resumed = f"{perf_counter() - began:.1f} s" if third > 1 else ""
                sleep(2 * minutes)
                first, memory = median(delays[-_WINDOW:]), process.memory_info().rss
                sleep(18 * minutes)
                growth = f"{1000 * (median(delays[-_WINDOW:]) - first):+.0f} ms"
                row(
                    third,
                    resumed,
                    growth,
                    *(f"{m / 1e6:.0f} MB" for m in (memory, process.memory_info().rss)),
                )
            process.terminate()
            reader.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--clip", default="demo", help="footage to make the stream from")
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        video = Inputs(folder, arguments.clip, None).camera_video((1280, 720))
        measure(arguments.minutes, video, folder)


if __name__ == "__main__":
    main()
