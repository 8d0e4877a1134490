"""One run: which stages each network goes through, and a record of them."""

import json
import platform
import shutil
from collections.abc import Callable
from copy import deepcopy
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from jsal_core import networks
from jsal_core.detection.prompts import PLANES as PROMPT_PLANES
from jsal_core.methods.fusion.motion import PLANES
from jsal_core.networks import Network
from jsal_core.runtime.files import write_atomically
from jsal_core.runtime.threads import CORES

from .appearance import AppearanceNetwork, appearance_loss
from .batches import Batches
from .close_up import CloseUpNetwork
from .close_up_loss import close_up_loss
from .data import Data
from .export import export, load
from .layers import restore_normalization
from .loop import Stage, train
from .motion import MotionBatches, MotionNetwork
from .photos import Photos
from .shipping import RECORD
from .stills import GENERAL, PORTRAITS
from .validation import validate_appearance, validate_close_up, validate_motion

STEPS = {"appearance": 20_000, "motion": 36_000, "close-up": 18_000}
_CALIBRATION_STEPS = 60
_MOST_TEACHERS = 8

Part = tuple[nn.Module, tuple[Tensor, ...], Network]  # with example inputs, and its shipped files


class Run:
    """With `is_further`, each network starts from the shipped one, at a lower learning rate."""

    def __init__(self, data: Path, folder: Path, is_further: bool, device: str) -> None:
        self._data, self._folder = Data(data), folder
        self._is_further, self._device = is_further, device

    def train(self, steps: dict[str, int]) -> Path:
        """Returns a folder with every network's files, new or shipped, and their record."""
        weights = self._folder / "weights"
        shutil.copytree(
            networks.FOLDER, weights, ignore=shutil.ignore_patterns("__*"), dirs_exist_ok=True
        )
        record = json.loads((weights / RECORD).read_bytes())
        torch.manual_seed(0)
        appearance = AppearanceNetwork(
            pretrained=bool(steps["appearance"]) and not self._is_further
        )
        plan: list[tuple[str, Callable[[], nn.Module], Callable[[Any, int], None]]] = [
            ("appearance", lambda: appearance, self._appearance),
            ("motion", MotionNetwork, partial(self._motion, appearance)),
            ("close-up", lambda: CloseUpNetwork(appearance), self._close_up),
        ]
        for name, build, stages in plan:
            network = build()
            if self._is_further or not steps[name]:
                for part in parts_of(network):
                    load(*part)
            network.to(self._device).to(memory_format=torch.channels_last)
            if steps[name]:
                stages(network, steps[name])
                for module, example, shipped in parts_of(deepcopy(network).cpu()):
                    export(module, example, Network(shipped.name, weights))
                record[name] = [*record[name] * self._is_further, self._record(name, steps[name])]
        write_atomically(weights / RECORD, json.dumps(record, indent=1).encode())
        return weights

    def _appearance(self, network: AppearanceNetwork, steps: int) -> None:
        """The main stage, a short one with more portraits, and then a mean with earlier weights.

        The earlier weights have lost less of what ImageNet taught, and the mean does better than
        either on pictures unlike the training sets (Wortsman et al., 2022).
        """
        validate = partial(validate_appearance, network, self._data)
        general, portraits = (
            Stage(
                name, count, rate, partial(appearance_loss, network, self._data, mixture), validate
            )
            for name, count, rate, mixture in (
                ("appearance", steps, 1e-3 if self._is_further else 2.5e-3, GENERAL),
                ("appearance-portraits", steps // 10 + 1, 1e-3, PORTRAITS),
            )
        )
        self._prepare(network, general)
        if not (early := self._folder / "appearance-early.pt").exists():
            train(network, general, self._folder, until=steps * 35 // 100 + 1)
            write_atomically(early, (self._folder / "appearance.pt").read_bytes())
        for stage in (general, portraits):
            train(network, stage, self._folder)
        _mix(network, torch.load(early, map_location=self._device)["network"], 0.4)

    def _motion(self, appearance: AppearanceNetwork, network: MotionNetwork, steps: int) -> None:
        """From scratch, a short last stage undoes its memorizing of the few filmed objects.

        Further training has only that stage, and ends halfway back to where it started.
        """

        def stage(name: str, count: int, rate: float, filmed: float, dropout: float) -> Stage:
            batches = MotionBatches(network, appearance, self._data, filmed, dropout)
            validate = partial(validate_motion, network, appearance, self._data)
            return Stage(name, count, rate, batches.loss, validate)

        if self._is_further:
            self._prepare(network, further := stage("motion-further", steps, 1e-3, 0.12, 0.15))
            start = deepcopy(network.state_dict())
            train(network, further, self._folder)
            _mix(network, start, 0.5)
        else:
            train(network, stage("motion", steps, 4e-3, 0.35, 0), self._folder)
            train(
                network, stage("motion-regularized", steps // 12 + 1, 2e-3, 0.12, 0.3), self._folder
            )

    def _close_up(self, network: CloseUpNetwork, steps: int) -> None:
        photos, is_gpu = Photos(self._data, self._folder / "labels"), self._device != "cpu"
        if files := photos.unlabelled():
            from .teacher import label_all  # slow to import

            label_all(files, self._folder / "labels", self._device, min(CORES, _MOST_TEACHERS))
        # On a CPU, the gradients of the first layers would take longer than all the rest of a step.
        network.stem.encoder.requires_grad_(is_gpu)
        if is_gpu:
            network.requires_grad_()
        loss_of = partial(close_up_loss, network, Batches(photos, is_gpu))
        validate = partial(validate_close_up, network, self._data)
        self._prepare(network, stage := Stage("close-up", steps, 2e-3, loss_of, validate, True))
        train(network, stage, self._folder)

    def _prepare(self, network: nn.Module, stage: Stage) -> None:
        if self._is_further:
            steps = range(1, min(_CALIBRATION_STEPS, stage.steps) + 1)
            restore_normalization(
                network, lambda: [stage.loss_of(s, np.random.default_rng(s)) for s in steps]
            )

    def _record(self, name: str, steps: int) -> dict[str, object]:
        lines = map(json.loads, (self._folder / "log.jsonl").read_text("utf-8").splitlines())
        return {
            "date": date.today().isoformat(),
            "steps": steps,
            "start": "the weights above" if self._is_further else "scratch",
            "device": f"{self._device}, {platform.machine()}",
            "torch": torch.__version__.partition("+")[0],
            "last validation": [line for line in lines if line["stage"].startswith(name)][-1],
        }


@torch.no_grad()
def parts_of(network: nn.Module) -> list[Part]:
    """What a network is exported as."""
    rgb, generator = torch.zeros(1, 3, 128, 224), torch.Generator().manual_seed(0)
    rgb[..., 32:96, 64:160] = torch.rand(3, 64, 96, generator=generator) + 1

    def planes(count: int, stride: int) -> Tensor:
        return torch.rand(1, count, 128 // stride, 224 // stride, generator=generator)

    if isinstance(network, CloseUpNetwork):
        features = (
            planes(count, stride) for count, stride in ((16, 2), (24, 4), (40, 8), (80, 16))
        )
        example = *features, planes(len(PROMPT_PLANES), 2), planes(2, 8)
        return [
            (network.stem, (rgb,), networks.CLOSE_UP_STEM),
            (network.head, example, networks.CLOSE_UP_HEAD),
        ]
    if isinstance(network, MotionNetwork):
        return [
            (network, (planes(len(PLANES), 2), planes(64, 8), planes(160, 16)), networks.MOTION)
        ]
    return [(network, (rgb,), networks.APPEARANCE)]


def _mix(network: nn.Module, other: dict[str, Tensor], share: float) -> None:
    for name, weights in network.state_dict().items():
        if weights.is_floating_point():
            weights.lerp_(other[name], share)
