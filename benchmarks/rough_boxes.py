"""Score clips against rough boxes: `rough_boxes.py CLIPS EXPECTED.csv [--method NAME]`.

The table has the columns clip, first, last, left, top, right and bottom: a box, as fractions of the
picture, for the frames from first to last. A row with no box says that nothing is there.

A frame is right when each of its boxes is matched by a reported object at IoU > 0.5 (a lone box
by the main object), or when an empty frame has no object. The score is the fraction of frames
right, averaged over clips, with a clip's empty frames counted as a clip of their own.
"""

import argparse
import csv
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import mean

from jsal_core import Box, Locator, Result, Settings, read_frames
from jsal_core.box import Edges
from jsal_core.settings import METHODS


def read_expected(path: Path) -> dict[str, dict[int, list[Edges]]]:
    """The boxes of each labelled frame of each clip."""
    clips: dict[str, dict[int, list[Edges]]] = defaultdict(dict)
    with path.open(newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            for index in range(int(row["first"]), int(row["last"]) + 1):
                boxes = clips[row["clip"]].setdefault(index, [])
                if row["left"]:
                    boxes.append(tuple(float(row[k]) for k in ("left", "top", "right", "bottom")))
    return clips


def is_right(result: Result, expected: list[Edges]) -> bool:
    if not expected:
        return not result.objects
    candidates = result.objects if len(expected) > 1 else result.objects[:1]
    boxes = [Box.from_fractions(edges, result.size) for edges in expected]
    return all(any(found.box.iou(box) > 0.5 for found in candidates) for box in boxes)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("clips", type=Path)
    parser.add_argument("expected", type=Path)
    parser.add_argument("--method", choices=METHODS, default=Settings().method)
    arguments = parser.parse_args()
    verdicts = defaultdict(list)
    for clip, frames in read_expected(arguments.expected).items():
        locator = Locator(Settings(method=arguments.method))
        for frame in islice(read_frames(str(arguments.clips / clip)), max(frames) + 1):
            result = locator.update(frame.image, frame.time, copy=False)
            if frame.index in frames:
                title = clip if frames[frame.index] else f"{clip}, empty"
                verdicts[title].append(is_right(result, frames[frame.index]))
    for title, rights in verdicts.items():
        print(f"{title:28} {mean(rights):.3f} of {len(rights)} frames")
    print(f"{'score':28} {mean(map(mean, verdicts.values())):.3f}")


if __name__ == "__main__":
    main()
