"""JSAL beside MediaPipe's selfie mask and OpenCV's CSRT tracker, on the clips that are given.

MediaPipe runs in an environment of its own, which uv makes. The two take turns on the same frames.
"""

import argparse
import subprocess
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from jsal_core import Box, Locator, read_frames
from measuring import alternating, heading, row

SIZE = 1280, 720
_FRAMES, _ROUNDS = 150, 3
# The last release with the model in its wheel. Later ones download it.
_MEDIAPIPE = "uv", "run", "--quiet", "--no-project", "--python=3.12", "--with=mediapipe==0.10.14"
_SELFIE_MASKS = """
import sys, cv2, numpy
from mediapipe import solutions

frames, model = numpy.load(sys.argv[1]), solutions.selfie_segmentation.SelfieSegmentation(1)
for _ in sys.stdin:
    for frame in frames:
        model.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).segmentation_mask > 0.5
    print("done", flush=True)
"""


def frames_of(clip):
    frames = islice(read_frames(clip), _FRAMES)
    return [(cv2.resize(f.image, SIZE, interpolation=cv2.INTER_AREA), f.time) for f in frames]


def our_masks(frames, box=None):
    locator = Locator()
    for picture, time in frames:
        result = locator.update(picture, time)
        if box and time == frames[0][1]:
            result = locator.select(box=box)
        assert result.mask.shape == SIZE[::-1]


def csrt_boxes(frames, box):
    tracker = cv2.TrackerCSRT.create()
    tracker.init(frames[0][0], box)
    for picture, _ in frames[1:]:
        tracker.update(picture)


def compare(title, frames, ours, theirs):
    ours(), theirs()  # loads and compiles
    times = alternating([ours, theirs], _ROUNDS)
    row(title, *(f"{1000 * t / len(frames):.1f}" for t in times), f"{times[0] / times[1]:.2f}×")


def beside_mediapipe(clip):
    with TemporaryDirectory() as folder:
        frames, file = frames_of(clip), Path(folder, "frames.npy")
        np.save(file, [picture for picture, _ in frames])
        command, pipe = [*_MEDIAPIPE, "python", "-c", _SELFIE_MASKS, file], subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as peer:

            def their_masks():
                print(file=peer.stdin, flush=True)
                if not peer.stdout.readline():
                    raise SystemExit("MediaPipe did not run")

            compare(Path(clip).name, frames, partial(our_masks, frames), their_masks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", help="each of a person at a camera")
    about = "a clip, and a box on its first frame at 1280×720"
    parser.add_argument(
        "--follow", nargs=2, action="append", default=[], metavar=("CLIP", "X,Y,W,H"), help=about
    )
    arguments = parser.parse_args()
    heading("`update` and `.mask`, ms a frame", "JSAL", "MediaPipe", "Ratio")
    for clip in arguments.clips:
        beside_mediapipe(clip)
    heading("Following, ms a frame", "JSAL, with the mask", "CSRT", "Ratio")
    for clip, numbers in arguments.follow:
        frames, box = frames_of(clip), Box(*map(int, numbers.split(",")))
        works = (partial(work, frames, box) for work in (our_masks, csrt_boxes))
        compare(Path(clip).name, frames, *works)


if __name__ == "__main__":
    main()
