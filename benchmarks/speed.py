"""Print the tables of docs/performance.md. Every ratio is of two things timed in turn."""

import argparse
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from inputs import Inputs

PARTS = ("library", "commands", "live")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="live needs a display, such as xvfb-run's")
    parser.add_argument("--clip", default="demo", help="footage to make the inputs from")
    parser.add_argument("--pictures", type=Path, help="photographs for the folder runs")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs between runs")
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary:
        inputs = Inputs(arguments.keep or Path(temporary), arguments.clip, arguments.pictures)
        for part in [arguments.only] if arguments.only else PARTS:
            import_module(part).measure(inputs)


if __name__ == "__main__":
    main()
