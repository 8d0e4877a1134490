"""Labels the things in the training pictures with two large models, which never ship.

DETR (Carion et al., 2020) finds people and everyday things, and SAM 2.1 (Ravi et al., 2024) gives
each a mask. SAM is also asked about random points, for things that DETR has no name for.
"""

import json
import multiprocessing
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any
from zlib import crc32

import cv2
import numpy as np
import torch
from pycocotools import mask as rle
from torch import Tensor
from transformers import DetrForObjectDetection, Sam2Config, Sam2Model

from jsal_core import Box
from jsal_core.runtime.files import write_atomically

from .data import read
from .layers import mixed_precision
from .photos import label_file

DETECTOR, SEGMENTER = "facebook/detr-resnet-50", "facebook/sam2.1-hiera-tiny"

_SIDE = 512  # both were trained on larger pictures, but ours are smaller still
_BATCH = 8
_LEAST_SCORE = 0.7
_MOST_BOXES = 12
_POINTS = 20
_SAME_BOX = 0.7  # IoU
_LEAST_QUALITY, _LEAST_STABILITY = 0.7, 0.85  # of a mask from a point

Label = dict[str, Any]


def label_all(files: Sequence[Path], folder: Path, device: str, workers: int) -> None:
    """Write a JSON file for each picture, at its `label_file` in `folder`."""
    batches = [files[first : first + 4 * _BATCH] for first in range(0, len(files), 4 * _BATCH)]
    with multiprocessing.get_context("spawn").Pool(workers, torch.set_num_threads, (1,)) as pool:
        for done, _ in enumerate(pool.imap_unordered(partial(_label, folder, device), batches), 1):
            if done % 20 == 0:
                print(f"labelled {done / len(batches):.0%} of {len(files)} pictures", flush=True)


@torch.inference_mode()
def _label(folder: Path, device: str, files: Sequence[Path]) -> None:
    pictures = {file: read(file) for file in files}
    files = sorted(files, key=lambda file: pictures[file].shape[1] / len(pictures[file]))
    for first in range(0, len(files), _BATCH):
        batch = {file: pictures[file] for file in files[first : first + _BATCH]}
        with mixed_precision(torch.device(device)):
            found = _segment(batch, _detect(list(batch.values()), device), device)
        for file, labels in zip(batch, found, strict=True):
            label_file(folder, file).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(label_file(folder, file), json.dumps(labels).encode())


def _detect(pictures: list[np.ndarray], device: str) -> list[list[Label]]:
    """The pictures share an input size, so they should be of about one shape."""
    aspect, model = np.median([one.shape[1] / len(one) for one in pictures]), _detector(device)
    size = (_SIDE, _SIDE) if 0.87 < aspect < 1.15 else (_SIDE, 384)[:: 1 if aspect > 1 else -1]
    found = model(_input(pictures, size, device))
    scores, kinds = found.logits.float().softmax(-1)[..., :-1].max(-1)
    rows = torch.cat((scores[..., None], kinds[..., None], found.pred_boxes.float()), -1).tolist()
    everyones: list[list[Label]] = []
    for picture, queries in zip(pictures, rows, strict=True):
        everyones.append(labels := list[Label]())
        for score, kind, x, y, across, down in sorted(queries, reverse=True):
            if score < _LEAST_SCORE or len(labels) == _MOST_BOXES:
                break
            edges = x - across / 2, y - down / 2, x + across / 2, y + down / 2
            box = Box.from_fractions(edges, picture.shape[1::-1])
            if all(box.iou(other["box"]) < _SAME_BOX for other in labels):
                name = model.config.id2label[int(kind)]
                labels.append({"kind": name, "score": round(score, 3), "box": box})
    return everyones


def _segment(
    pictures: dict[Path, np.ndarray], detected: list[list[Label]], device: str
) -> list[list[Label]]:
    """Each picture's labels with masks, and then the clear things at random points, unnamed."""
    model, count = _segmenter(device), len(pictures)
    boxes = np.zeros((count, 4 * (max(map(len, detected)) // 4 + 1), 4), np.float32)
    for own, picture, labels in zip(boxes, pictures.values(), detected, strict=True):
        corners = np.array([label["box"] for label in labels]).reshape(-1, 2, 2).cumsum(axis=1)
        own[: len(labels)] = (corners / picture.shape[1::-1] * _SIDE).reshape(-1, 4)
    rngs = (np.random.default_rng(crc32(file.stem.encode())) for file in pictures)
    points = np.array([rng.uniform(0.07, 0.93, (_POINTS, 1, 2)) * _SIDE for rng in rngs], "f4")
    embeddings = model.get_image_embeddings(_input(list(pictures.values()), (_SIDE,) * 2, device))
    ask = partial(model, image_embeddings=embeddings)
    of_boxes = ask(input_boxes=torch.tensor(boxes, device=device), multimask_output=False)
    of_points = ask(input_points=torch.tensor(points, device=device))
    masks, qualities = of_points.pred_masks.flatten(1, 2), of_points.iou_scores.flatten(1).float()
    stabilities = (masks > 1).sum((2, 3)) / ((masks > -1).sum((2, 3)) + 1)
    are_clear = (qualities > _LEAST_QUALITY) & (stabilities > _LEAST_STABILITY)
    everyones = []
    for index, (picture, labels) in enumerate(zip(pictures.values(), detected, strict=True)):
        size, clear = picture.shape[1::-1], are_clear[index]
        found = [
            label | {"mask": _encoded(cv2.resize(log_odds, size) > 0)}
            for label, log_odds in zip(
                labels, _array(of_boxes.pred_masks[index, :, 0]), strict=False
            )
        ]
        scores, shapes = _array(qualities[index, clear]), _array(masks[index, clear])
        for best in scores.argsort()[::-1]:
            mask = _encoded(cv2.resize(shapes[best], size) > 0)
            if (
                not found
                or rle.iou([mask], [f["mask"] for f in found], [0] * len(found)).max() < _SAME_BOX
            ):
                found.append({"kind": "", "score": round(float(scores[best]), 3), "mask": mask})
        everyones.append(found)
    return everyones


def _array(values: Tensor) -> np.ndarray:
    return values.float().cpu().numpy()


def _encoded(mask: np.ndarray) -> dict[str, Any]:
    runs = rle.encode(np.asfortranarray(mask.view(np.uint8)))
    return {"size": runs["size"], "counts": runs["counts"].decode()}


def _input(pictures: list[np.ndarray], size: tuple[int, ...], device: str) -> Tensor:
    large = np.array([cv2.resize(one, size, interpolation=cv2.INTER_CUBIC) for one in pictures])
    rgb = torch.tensor(large, device=device).flip(-1) / 255
    scaled = (rgb - rgb.new_tensor((0.485, 0.456, 0.406))) / rgb.new_tensor((0.229, 0.224, 0.225))
    return scaled.permute(0, 3, 1, 2)


@cache
def _detector(device: str) -> Any:
    model: Any = DetrForObjectDetection.from_pretrained(DETECTOR, dtype=torch.float32)
    return model.to(device, memory_format=torch.channels_last)


@cache
def _segmenter(device: str) -> Any:
    config: Any = Sam2Config.from_pretrained(SEGMENTER)
    config.vision_config.backbone_feature_sizes = [[_SIDE // stride] * 2 for stride in (4, 8, 16)]
    config.prompt_encoder_config.image_size = _SIDE
    model: Any = Sam2Model.from_pretrained(SEGMENTER, config=config, dtype=torch.float32)
    return model.to(device)
