"""What the thesis's two methods share: the noise gate, min-max normalization and gamma 2."""

import threading
from collections.abc import Callable

import cv2
import numpy as np

from ..imaging.arrays import Bytes, Floats, Picture
from ..runtime.kernels import kernel
from ..runtime.lazy import Lazy
from ..settings import Settings
from .interface import Found, Method, SaliencyMap
from .noise_gate import noise_gate
from .stages import Stages

_SMALLEST_RANGE = 1e-3  # below it an estimate varies by rounding error alone
linear_algebra_lock = threading.Lock()  # two calls at once crash OpenBLAS on Windows


def thesis_method(
    guide_of: Callable[[Picture, Settings], Picture],
    estimator: Callable[[Picture, Settings, Stages | None], Floats],
) -> Method:
    """The method that runs `estimator` on a shrunk picture, its guide. It keeps no state."""

    def prepare(picture: Picture, settings: Settings) -> tuple[Picture, Picture]:
        guide = guide_of(picture, settings)
        return guide, min(guide, picture, key=np.size)  # enlarged noise would look like shapes

    def advance(
        features: tuple[Picture, Picture],
        settings: Settings,
        state: object,
        elapsed: float,
        stages: Stages | None,
    ) -> tuple[Found, None]:
        def estimate() -> SaliencyMap:
            guide, smallest = features
            return SaliencyMap(normalized(estimator(guide, settings, stages), noise_gate(smallest)))

        return Found(Lazy(estimate), features[0]), None

    return Method(prepare, advance)


def normalized(estimate: Floats, gain: float) -> Bytes:
    low, high = cv2.minMaxLoc(estimate)[:2]
    if high - low < _SMALLEST_RANGE:
        return np.zeros(estimate.shape, np.uint8)
    levels, scale = np.empty(estimate.shape, np.uint8), 255 * gain / (high - low) ** 2
    _squares(estimate.ravel(), np.float32(low), np.float32(scale), levels.ravel())
    return levels


@kernel
def _squares(values: Floats, low: np.float32, scale: np.float32, levels: Bytes) -> None:
    for i in range(values.size):
        above = values[i] - low
        levels[i] = np.int32(above * above * scale + np.float32(0.5))
