"""The trained networks, run by ncnn. `weights.json` records the run that made each."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..imaging.arrays import Floats, Picture
from ..runtime.lazy import Lazy

FOLDER = Path(__file__).parent
MEAN, SPREAD = 116, 58  # of ImageNet's pixel values


class Network:
    """Takes and gives planes (count, height, width). Any number of threads may run it at once."""

    def __init__(self, name: str, folder: Path = FOLDER) -> None:
        self.name = name
        self.read_from(folder)

    def read_from(self, folder: Path) -> None:
        self.layers, self.weights = folder / f"{self.name}.param", folder / f"{self.name}.bin"
        self._net = Lazy(self._load)

    def __call__(self, *inputs: Floats) -> list[Floats]:
        import ncnn

        # The network's own pool never shrinks, and reaches 300 MB as the inputs' sizes vary.
        net, pool = self._net(), ncnn.UnlockedPoolAllocator()
        with net.create_extractor() as run:
            run.set_blob_allocator(pool)
            run.set_workspace_allocator(pool)
            for index, planes in enumerate(inputs):
                planes = np.ascontiguousarray(planes)  # named, since a Mat does not keep it alive
                run.input(f"in{index}", ncnn.Mat(planes).clone())
            outputs = [run.extract(name) for name in sorted(net.output_names())]
            if any(failure for failure, _ in outputs):
                raise MemoryError
            return [np.array(output) for _, output in outputs]

    def _load(self) -> Any:
        import ncnn  # the thesis's methods do without it

        net = ncnn.Net()
        net.opt.num_threads = 1  # a second gains nothing on networks this small
        net.opt.use_winograd63_convolution = False  # its tiles are too large for these planes
        # Arm would compute in half precision, and give other masks.
        net.opt.use_fp16_arithmetic = net.opt.use_fp16_storage = net.opt.use_fp16_packed = False
        # From memory, because ncnn cannot open every path on Windows.
        net.load_param_mem(self.layers.read_text("ascii"))
        net.load_model_mem(self.weights.read_bytes())
        return net


def network_input(pictures: Sequence[Picture]) -> Floats:
    """BGR pictures as the networks take them: RGB planes, scaled as for ImageNet."""
    return cv2.dnn.blobFromImages(pictures, 1 / SPREAD, mean=(MEAN,) * 3, swapRB=True)


APPEARANCE, MOTION = Network("appearance"), Network("motion")
CLOSE_UP_STEM, CLOSE_UP_HEAD = Network("close-up-stem"), Network("close-up-head")


def read_from(folder: Path) -> None:
    """Use other weights from now on, as training does to score them."""
    for network in (APPEARANCE, MOTION, CLOSE_UP_STEM, CLOSE_UP_HEAD):
        network.read_from(folder)
