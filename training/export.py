"""Moving weights between PyTorch and the ncnn files that the library loads."""

import io
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pnnx
import torch
from torch import Tensor, nn

from jsal_core.networks import Network
from jsal_core.runtime.files import write_atomically

_MOST_ERROR = 0.02  # of an output's range; the weights are stored as float16
_HALVES = 0x01306B47  # ncnn's tag before float16 weights


def export(module: nn.Module, example: tuple[Tensor, ...], target: Network) -> None:
    """Save `module` for inputs of any size, and check that ncnn gives what PyTorch does."""
    with TemporaryDirectory() as folder:
        torch.onnx.export(
            module.cpu().eval(),
            example,
            Path(folder, "net.onnx"),
            external_data=False,
            verbose=False,
        )
        command = [pnnx.EXEC_PATH, "net.onnx"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        for suffix, file in (("param", target.layers), ("bin", target.weights)):
            write_atomically(file, Path(folder, f"net.ncnn.{suffix}").read_bytes())
    taller = tuple(torch.cat((planes, planes.flip(2)), 2) for planes in example)
    if (error := disagreement(module, taller, target)) > _MOST_ERROR:
        raise ValueError(f"{target.weights}: differs from PyTorch's output by {error:.3f}")


@torch.no_grad()
def disagreement(module: nn.Module, inputs: tuple[Tensor, ...], network: Network) -> float:
    """The largest difference in any output, as a fraction of that output's range."""
    ours = module.eval()(*inputs)
    theirs = network(*(planes[0].numpy() for planes in inputs))
    return max(
        float(np.abs(one[0].numpy().ravel() - other.ravel()).max() / max(np.ptp(other), 1))
        for one, other in zip(ours if isinstance(ours, tuple) else [ours], theirs, strict=True)
    )


@torch.no_grad()
def load(module: nn.Module, example: tuple[Tensor, ...], source: Network) -> None:
    """The reverse of `export`. Each normalization is left as the bias that it was folded into."""
    layers, file = _in_running_order(module, example), io.BytesIO(source.weights.read_bytes())

    def read(count: int, kind: type) -> Tensor:
        size = count * np.dtype(kind).itemsize
        return torch.tensor(np.frombuffer(file.read(size + -size % 4), kind, count))

    for layer, following in zip(layers, [*layers[1:], None], strict=True):
        if isinstance(layer, nn.Conv2d):
            kind = np.float16 if int.from_bytes(file.read(4), "little") == _HALVES else np.float32
            layer.weight.copy_(read(layer.weight.numel(), kind).reshape(layer.weight.shape))
            if isinstance(following, nn.BatchNorm2d):
                following.reset_parameters()
                following.weight.fill_((1 + following.eps) ** 0.5)
                following.bias.copy_(read(layer.out_channels, np.float32))
            elif layer.bias is not None:
                layer.bias.copy_(read(layer.out_channels, np.float32))
    if file.read() or disagreement(module, example, source) > _MOST_ERROR:
        raise ValueError(f"{source.weights}: is not of this network")


def _in_running_order(module: nn.Module, example: tuple[Tensor, ...]) -> list[nn.Module]:
    order: list[nn.Module] = []
    hooks = [
        layer.register_forward_hook(lambda layer, *_: order.append(layer))
        for layer in module.modules()
        if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)
    ]
    module.eval()(*example)
    for hook in hooks:
        hook.remove()
    return order
