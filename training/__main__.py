"""Trains networks, scores them beside the shipped ones, and ships them if they are no worse.

A run that was interrupted goes on from its last checkpoint when it is started again.
"""

import argparse
from pathlib import Path

import cv2
import torch

from jsal_core.networks import FOLDER

from .run import STEPS, Run
from .shipping import ship


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("checkpoints", type=Path, help="a folder for all that the run makes")
    for name, steps in STEPS.items():
        about = f"{steps} by default; 0 keeps the shipped network"
        parser.add_argument(f"--{name}-steps", dest=name, type=int, default=steps, help=about)
    parser.add_argument("--further", action="store_true", help="start from the shipped weights")
    parser.add_argument("--force", action="store_true", help="ship them even if they score worse")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    options = vars(parser.parse_args())
    cv2.setNumThreads(1)  # the pictures are too small to share out
    run = Run(options["data"], options["checkpoints"], options["further"], options["device"])
    weights = run.train({name: options[name] for name in STEPS})
    if worse := ship(weights, FOLDER, options["data"], options["force"]):
        raise SystemExit(f"not shipped, as {', '.join(worse)} fell; the weights are in {weights}")


if __name__ == "__main__":
    main()
