"""The one training loop."""

import json
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from .layers import mixed_precision
from .optimizers import optimizers_for

_WARM_UP = 200  # steps
_DECAY = 0.8  # the last fraction of the steps, over which the learning rate falls to zero
SAVE_EVERY = 500
_VALIDATE_EVERY = 2000


class Stage(NamedTuple):
    name: str
    steps: int
    rate: float
    loss_of: Callable[[int, Generator], Tensor]  # given the step's index and its random numbers
    validate: Callable[[], dict[str, float]]
    with_muon: bool = False


def train(network: nn.Module, stage: Stage, folder: Path, until: int | None = None) -> None:
    """Run a stage, or its steps up to `until`, going on from its checkpoint in `folder` if any.

    Each step's random numbers depend on its index alone, so a resumed run sees the same batches.
    The loss and the validation scores are printed, and added to `log.jsonl`.
    """
    device, checkpoint = next(network.parameters()).device, folder / f"{stage.name}.pt"
    optimizers, first = optimizers_for(network, stage.with_muon), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        network.load_state_dict(saved["network"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        first = saved["step"]

    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 0.02  # batches differ in size and content, so average many
    network.train()
    losses, began, last = [], monotonic(), until or stage.steps
    for step in range(first + 1, last + 1):
        schedule = min(step / _WARM_UP, 1, (stage.steps + 1 - step) / (_DECAY * stage.steps))
        torch.manual_seed(step)
        with mixed_precision(device):
            loss = stage.loss_of(step, np.random.default_rng([step, *stage.name.encode()]))
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 3, foreach=True)
        for optimizer in optimizers:
            for group in optimizer.param_groups:
                group["lr"] = stage.rate * group["scale"] * schedule
            optimizer.step()
        losses.append(loss.detach())
        if step % SAVE_EVERY == 0 or step == last:
            states = [optimizer.state_dict() for optimizer in optimizers]
            saved = {"network": network.state_dict(), "optimizers": states, "step": step}
            torch.save(saved, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            figures = {"loss": torch.stack(losses).mean().item(), "seconds": monotonic() - began}
            if step % _VALIDATE_EVERY == 0 or step == last:
                with torch.no_grad():
                    network.eval()
                    figures |= stage.validate()
                    network.train()
            _log(folder, {"stage": stage.name, "step": step, "of": stage.steps}, figures)
            losses, began = [], monotonic()
    network.eval()


def _log(folder: Path, place: dict[str, object], figures: dict[str, float]) -> None:
    line = json.dumps(place | {name: round(value, 4) for name, value in figures.items()})
    print(line, flush=True)
    with (folder / "log.jsonl").open("a", encoding="utf-8") as file:
        print(line, file=file)
