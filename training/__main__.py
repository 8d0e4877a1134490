"""Trains both networks, writes them into the library, and scores them.

A run that was interrupted goes on from its last checkpoint when it is started again.
"""

import argparse
from functools import partial
from pathlib import Path

import cv2
import torch

from jsal_core import Settings
from jsal_core.methods.fusion.motion import PLANES
from jsal_core.methods.fusion.networks import APPEARANCE, MOTION
from jsal_core.runtime.files import write_atomically

from .appearance import AppearanceNetwork, appearance_loss
from .data import Data
from .export import export
from .loop import train
from .motion import MotionBatches, MotionNetwork
from .scores import report
from .stills import GENERAL, PORTRAITS


def train_appearance(network: AppearanceNetwork, data: Data, steps: int, folder: Path) -> None:
    """The main stage, a short one with more portraits, and then a mean with earlier weights.

    The earlier weights have lost less of what ImageNet taught, and the mean does better than
    either on pictures unlike the training sets (Wortsman et al., 2022).
    """
    general, portraits = (partial(appearance_loss, network, data, m) for m in (GENERAL, PORTRAITS))
    checkpoint, early = folder / "appearance.pt", folder / "appearance-early.pt"
    if not early.exists():
        train(network, general, steps, 2.5e-3, checkpoint, until=steps * 35 // 100)
        write_atomically(early, checkpoint.read_bytes())
    train(network, general, steps, 2.5e-3, checkpoint)
    train(network, portraits, steps // 10, 1e-3, folder / "portraits.pt")
    earlier = torch.load(early, map_location=network.head.weight.device)["network"]
    for name, weights in network.state_dict().items():
        if weights.is_floating_point():
            weights.lerp_(earlier[name], 0.4)


def train_motion(
    network: MotionNetwork, appearance: AppearanceNetwork, data: Data, steps: int, folder: Path
) -> None:
    """The main stage, and a short one that undoes its memorizing of the few filmed objects."""
    batches = MotionBatches(network, appearance, data, filmed_fraction=0.35, dropout=0)
    train(network, batches.loss, steps, 4e-3, folder / "motion.pt")
    batches = MotionBatches(network, appearance, data, filmed_fraction=0.12, dropout=0.3)
    train(network, batches.loss, steps // 12, 2e-3, folder / "motion-regularized.pt")


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("checkpoints", type=Path, help="a folder for the checkpoints")
    parser.add_argument("--appearance-steps", type=int, default=20_000)
    parser.add_argument("--motion-steps", type=int, default=36_000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    arguments = parser.parse_args()
    data, folder = Data(arguments.data), arguments.checkpoints
    folder.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(1)  # the pictures are too small to share out
    torch.manual_seed(0)

    appearance, motion = AppearanceNetwork(pretrained=True), MotionNetwork()
    for network in (appearance, motion):
        network.to(arguments.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    train_appearance(appearance, data, arguments.appearance_steps, folder)
    train_motion(motion, appearance, data, arguments.motion_steps, folder)

    picture = torch.zeros(1, 3, 128, 224)
    export(appearance, (picture,), APPEARANCE)
    _, *features = (output.detach() for output in appearance(picture))
    export(motion, (torch.zeros(1, len(PLANES), 64, 112), *features), MOTION)
    report(arguments.data, Settings())


main()
