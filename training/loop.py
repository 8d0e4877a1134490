"""The one training loop."""

from collections.abc import Callable
from pathlib import Path
from time import monotonic

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

_WARM_UP = 200  # steps
_DECAY = 0.8  # the last fraction of the steps, over which the learning rate falls to zero
_ENCODER_RATE = 0.07  # of the learning rate, for weights that start from ImageNet's
_SAVE_EVERY = 500


def train(
    network: nn.Module,
    loss_of: Callable[[Generator], Tensor],
    steps: int,
    rate: float,
    checkpoint: Path,
    until: int | None = None,
) -> None:
    """Train with AdamW on a schedule of `steps`, going on from `checkpoint` if it exists.

    With `until`, stop at that step.

    Each step's random numbers depend on its index alone, so a resumed run sees the same batches.
    """
    device = next(network.parameters()).device
    groups: dict[tuple[bool, bool], list[Tensor]] = {}
    for name, weights in network.named_parameters():
        groups.setdefault((name.startswith("encoder."), weights.ndim > 1), []).append(weights)
    optimizer = torch.optim.AdamW(
        [
            {"params": group, "scale": _ENCODER_RATE if old else 1, "weight_decay": 0.04 * decays}
            for (old, decays), group in groups.items()
        ],
        fused=True,
    )
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        network.load_state_dict(saved["network"])
        optimizer.load_state_dict(saved["optimizer"])
        first = saved["step"]

    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 0.02  # batches differ in size and content, so average many
    network.train()
    losses, began, last = [], monotonic(), until or steps
    for step in range(first + 1, last + 1):
        schedule = min(step / _WARM_UP, 1, (steps + 1 - step) / (_DECAY * steps))
        for group in optimizer.param_groups:
            group["lr"] = rate * group["scale"] * schedule
        with torch.autocast(device.type, torch.bfloat16, enabled=_has_bfloat16(device)):
            loss = loss_of(np.random.default_rng(step))
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3, foreach=True)
        optimizer.step()
        losses.append(loss.item())
        if step % _SAVE_EVERY == 0 or step == last:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save({**state, "step": step}, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
            progress = f"step {step} of {steps}, loss {np.mean(losses):.4f}"
            print(f"{checkpoint.stem}: {progress}, {monotonic() - began:.0f} s", flush=True)
            losses = []
    network.eval()


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
