"""AdamW for inherited weights, and Muon (Jordan et al., 2024) for filters that start at random."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

_ENCODER_RATE = 0.07  # of the learning rate, for weights that start from ImageNet's
_WEIGHT_DECAY = 0.04
_MOMENTUM = 0.93


def optimizers_for(network: nn.Module, with_muon: bool) -> list[Optimizer]:
    """Each group of weights has a `scale`, its share of the learning rate."""
    groups: dict[tuple[bool, bool], list[Tensor]] = {}
    filters = []
    for name, weights in network.named_parameters():
        is_inherited = "encoder." in name
        if with_muon and not is_inherited and weights.ndim == 4 and len(weights) >= 16:
            filters += [weights] * weights.requires_grad
        else:
            groups.setdefault((is_inherited, weights.ndim > 1), []).append(weights)
    options = [
        {"params": group, "scale": _ENCODER_RATE if old else 1, "weight_decay": _WEIGHT_DECAY * big}
        for (old, big), group in groups.items()
    ]
    return [AdamW(options, fused=True), *([Muon(filters, {"scale": 1})] if filters else [])]


class Muon(Optimizer):
    """PyTorch's own takes only matrices, and computes in bfloat16, which many CPUs emulate."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weights in (weights for weights in group["params"] if weights.grad is not None):
            mean = self.state[weights].setdefault("mean", torch.zeros_like(weights))
            mean.lerp_(weights.grad, 1 - _MOMENTUM)
            step = _orthogonalized(weights.grad.lerp(mean, _MOMENTUM).flatten(1))
            weights.mul_(1 - group["lr"] * _WEIGHT_DECAY)
            # As large as AdamW's steps are, so that both take one learning rate.
            weights.sub_(
                step.reshape(weights.shape), alpha=group["lr"] * 0.2 * max(step.shape) ** 0.5
            )


def _orthogonalized(matrix: Tensor) -> Tensor:
    """By five Newton-Schulz iterations."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalized(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
