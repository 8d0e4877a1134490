"""Writing a trained network as the ONNX file that the library loads."""

import io

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from jsal_core.methods.fusion.networks import Network
from jsal_core.runtime.files import write_atomically

_SMALLEST_HALVED = 1000  # weights in a tensor


def export(module: nn.Module, example: tuple[Tensor, ...], target: Network) -> None:
    """Save `module` for inputs of any size, with its large tensors stored as float16."""
    content = io.BytesIO()
    torch.onnx.export(
        module.cpu().eval(),
        example,
        content,  # type: ignore[arg-type]
        input_names=target.inputs,
        output_names=target.outputs,
        dynamic_axes={name: {2: f"{name}_height", 3: f"{name}_width"} for name in target.inputs},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(content.getvalue())
    for tensor in model.graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size >= _SMALLEST_HALVED:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}_half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    write_atomically(target.file, model.SerializeToString())
