"""The two trained networks, run by OpenCV."""

from collections.abc import Sequence
from pathlib import Path
from queue import Empty, SimpleQueue

import cv2
import numpy as np

from ...imaging.arrays import Floats, Picture


class Network:
    """An ONNX file that any number of threads may run at once."""

    def __init__(self, file: Path, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        self.file, self.inputs, self.outputs = file, inputs, outputs
        # A `Net` holds its input between calls, so each caller borrows one of its own.
        self._idle: SimpleQueue[cv2.dnn.Net] = SimpleQueue()

    def __call__(self, *arrays: Floats) -> Sequence[Floats]:
        try:
            net = self._idle.get_nowait()
        except Empty:
            # From bytes, because OpenCV cannot open every path on Windows.
            net = cv2.dnn.readNetFromONNX(np.fromfile(self.file, np.uint8))
        for name, array in zip(self.inputs, arrays, strict=True):
            net.setInput(array, name)
        results = net.forward(self.outputs)
        self._idle.put(net)
        return results


def network_input(pictures: Sequence[Picture]) -> Floats:
    """BGR pictures as the appearance network takes them: RGB planes, scaled as for ImageNet."""
    return cv2.dnn.blobFromImages(pictures, 1 / 58, mean=(116, 116, 116), swapRB=True)


_FEATURES = ("features8", "features16")
APPEARANCE = Network(Path(__file__).with_name("appearance.onnx"), ["rgb"], ["objects", *_FEATURES])
MOTION = Network(Path(__file__).with_name("motion.onnx"), ["planes", *_FEATURES], ["movers"])
