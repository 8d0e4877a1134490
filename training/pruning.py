"""Making a trained network narrower, by removing the channels that the others can stand in for."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from timm.layers import make_divisible
from timm.models._efficientnet_blocks import InvertedResidual, SqueezeExcite
from torch import Tensor, nn

_RIDGE = 1e-3  # of the channels' mean square


class Bottleneck(NamedTuple):
    """Channels that no sum or output depends on, so that their number is free."""

    makers: list[Any]  # the layers that give them
    readers: list[Any]  # those that take them, the chief one first
    width: int  # how many to keep


def block_bottlenecks(network: nn.Module, widths: Sequence[int]) -> Iterator[Bottleneck]:
    """Those of its MobileNetV3 blocks, given a width for each."""
    blocks = [block for block in network.modules() if isinstance(block, InvertedResidual)]
    for block, width in zip(blocks, widths, strict=True):
        makers, readers = [block.conv_pw, block.bn1, block.conv_dw, block.bn2], [block.conv_pwl]
        if isinstance(gate := block.se, SqueezeExcite):
            yield Bottleneck([gate.conv_reduce], [gate.conv_expand], make_divisible(width // 4))
            makers, readers = [*makers, gate.conv_expand], [*readers, gate.conv_reduce]
        yield Bottleneck(makers, readers, width)


@torch.no_grad()
def prune(bottlenecks: Sequence[Bottleneck], run: Callable[[], object] = tuple) -> None:
    """In place. Their readers are refitted, by least squares, on what `run` shows them."""
    moments = {
        reader: 1e-9 * torch.eye(reader.in_channels).to(reader.weight.device, torch.float64)
        for one in bottlenecks
        for reader in one.readers
    }

    def note(reader: Any, inputs: tuple[Tensor, ...]) -> None:
        channels = inputs[0].transpose(0, 1).flatten(1).double()
        moments[reader] += channels @ channels.T

    hooks = [reader.register_forward_pre_hook(note) for reader in moments]
    run()
    for hook in hooks:
        hook.remove()
    for products in moments.values():
        products.diagonal().add_(_RIDGE * products.diagonal().mean())
    for makers, readers, width in bottlenecks:
        kept = _most_needed(readers[0].weight, moments[readers[0]], width)
        for reader in readers:
            stand_ins = torch.linalg.solve(moments[reader][kept][:, kept], moments[reader][kept])
            reader.weight.data = torch.einsum("ki,oiyx->okyx", stand_ins.float(), reader.weight)
            reader.in_channels = width
        for layer in makers:
            _keep_outputs(layer, kept)


def _most_needed(weights: Tensor, products: Tensor, count: int) -> Tensor:
    """Drops one input at a time, as Optimal Brain Surgeon does (Hassibi and Stork, 1993)."""
    weights, inverse = weights.transpose(0, 1).flatten(1).double(), products.inverse()
    is_kept = torch.ones(len(weights), dtype=torch.bool, device=weights.device)
    for _ in range(len(weights) - count):
        errors = weights.square().sum(1) / inverse.diagonal()
        least = errors.masked_fill(~is_kept, torch.inf).argmin()
        shares = inverse[:, least, None] / inverse[least, least]
        weights, inverse = weights - shares * weights[least], inverse - shares * inverse[least]
        is_kept[least] = False
    return is_kept.nonzero()[:, 0]


def _keep_outputs(layer: Any, kept: Tensor) -> None:
    for values in (*layer.parameters(), *layer.buffers()):
        values.data = values[kept] if values.ndim else values
    if isinstance(layer, nn.Conv2d):
        layer.out_channels = len(kept)
        if layer.groups > 1:
            layer.groups = layer.in_channels = len(kept)
