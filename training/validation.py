"""Quick scores on held-out data, to watch while a network trains."""

from statistics import mean

import cv2
import numpy as np
import torch

from jsal_core.detection.prompts import Prompt
from jsal_core.evaluation.metrics import mask_iou
from jsal_core.networks import network_input

from .appearance import AppearanceNetwork
from .batches import known_cells
from .canvas import photographed, window_around
from .close_up import CloseUpNetwork
from .close_up_loss import likeness
from .data import Data
from .layers import as_batch
from .lessons import corrected, rough
from .motion import MotionBatches, MotionNetwork
from .photos import photo_of

_SIZE, _GRID = (128, 128), (64, 64)
_MOST_PICTURES = 160  # of a set


def validate_appearance(network: AppearanceNetwork, data: Data) -> dict[str, float]:
    def iou(image: np.ndarray, mask: np.ndarray) -> float:
        small = cv2.resize(image, (160, 160), interpolation=cv2.INTER_AREA)
        log_odds = network(as_batch(network_input([small]), network))[0][0, 0].cpu().numpy()
        return mask_iou(cv2.resize(log_odds, mask.shape[::-1]) > 0, mask > 127)

    return {
        f"{name} IoU": mean(iou(*sample) for sample in data.samples(name)[:_MOST_PICTURES])
        for name in ("DUTS-tune", "portraits")
    }


def validate_motion(
    network: MotionNetwork, appearance: AppearanceNetwork, data: Data
) -> dict[str, float]:
    """The loss on the videos that are held out."""
    batches = MotionBatches(network, appearance, data, 1, 0, held_out=True)
    losses = (batches.loss(step, np.random.default_rng(step // 10)).item() for step in range(1, 21))
    return {"held-out loss": mean(losses)}


def validate_close_up(network: CloseUpNetwork, data: Data) -> dict[str, float]:
    """The mask's IoU in a window around the truth, given a rough map, a box or one click."""
    figures: dict[str, list[float]] = {}
    for name, kind in (
        ("DUTS-tune", "map"),
        ("portraits", "map"),
        ("things", "box"),
        ("things", "click"),
    ):
        rng = np.random.default_rng(0)
        for sample in data.samples(name)[:_MOST_PICTURES]:
            photo = photo_of(sample, None)
            if not photo.objects:
                continue
            window = window_around(rng, photo.objects[0].edges, _SIZE, 1.4)
            canvas = photographed(rng, photo, photo.objects[:1], [], window, _SIZE)
            truth = cv2.resize(canvas.subjects[0].mask, _GRID) / np.float32(255)
            prompt = {
                "map": Prompt(map=rough(rng, canvas.image, truth, 2)),
                "box": Prompt(box=tuple(canvas.subjects[0].edges / _SIZE[0])),
                "click": corrected(rng, Prompt(), truth, np.zeros_like(truth)),
            }[kind]
            found = _answer(network, canvas.image, prompt)
            figures.setdefault(f"{name} IoU, {kind}", []).append(mask_iou(found > 0, truth > 0.5))
    return {title: mean(values) for title, values in figures.items()}


def _answer(network: CloseUpNetwork, image: np.ndarray, prompt: Prompt) -> np.ndarray:
    *features, descriptors = network.stem(as_batch(network_input([image]), network))
    cells = torch.nn.functional.normalize(descriptors)
    alike = likeness(cells, cells, torch.tensor(known_cells(prompt, _SIZE)[None]).to(cells))
    planes = as_batch(prompt.planes(_GRID)[None], network)
    return np.asarray(network.head(*features, planes, alike)[0][0, 0].cpu())
