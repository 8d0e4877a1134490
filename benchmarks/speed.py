"""Print the tables of docs/performance.md. Every ratio is of two things timed in turn."""

import argparse
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from jsal_app.cli.process import tune_process

PARTS = ("library", "commands", "live")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="live needs a display, such as xvfb-run's")
    parser.add_argument("--clip", default="demo", help="footage to make the inputs from")
    parser.add_argument("--pictures", type=Path, help="photographs for the folder runs")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs between runs")
    arguments = parser.parse_args()
    if arguments.only == "live":
        tune_process()  # as the command does
    from inputs import Inputs

    with TemporaryDirectory() as temporary:
        inputs = Inputs(arguments.keep or Path(temporary), arguments.clip, arguments.pictures)
        if arguments.only:
            import_module(arguments.only).measure(inputs)
            return
        for part in PARTS:  # each in a fresh process
            command = [sys.executable, *sys.argv, "--only", part, "--keep", inputs.folder]
            subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
