"""What the close-up network is marked on."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from jsal_core.detection.close_up import VOTE_UNIT
from jsal_core.detection.prompts import Prompt
from jsal_core.networks import MEAN, SPREAD

from .batches import Batches, known_cells
from .close_up import CloseUpNetwork
from .layers import as_batch, segmentation_loss
from .lessons import corrected, shifted


def close_up_loss(network: CloseUpNetwork, batches: Batches, step: int, rng: Generator) -> Tensor:
    batch, device = batches.at(step), next(network.parameters()).device
    planes, truths, boxes, weights, seams, people = (
        as_batch(part, network).float() for part in (batch.planes, *batch.targets)
    )
    images, known = (part.to(device, non_blocking=True) for part in (batch.images, batch.known))
    count, memories = len(planes), len(images) - len(planes)
    *features, cells = network.stem((images.flip(-1).permute(0, 3, 1, 2).float() - MEAN) / SPREAD)
    features, cells = [level[:count] for level in features], F.normalize(cells)
    cells, references = cells[:count], torch.cat((cells[count:], cells[memories:count]))

    # Some lessons go on from the network's own answer, so that it learns to mend its mistakes.
    with torch.no_grad():
        again, was_training = torch.tensor(list(batch.again), device=device), network.head.training
        alike = likeness(cells[again], references[again], known[again])
        inputs = (part[again] for part in (*features, planes))
        tries = network.head.eval()(*inputs, alike)[0].float().sigmoid()[:, 0].cpu().numpy()
        network.head.train(was_training)
    prompts = [
        _after(rng, prompt, batch.targets[0][index, 0].numpy(), tried, index < memories)
        for (index, prompt), tried in zip(batch.again.items(), tries, strict=True)
    ]
    height, width = planes.shape[2:]
    planes[again] = as_batch(np.stack([one.planes((width, height)) for one in prompts]), network)
    clicked = np.stack([known_cells(one, (2 * width, 2 * height)) for one in prompts])
    has_memory = (again < memories)[:, None, None]
    known[again] = torch.where(has_memory, known[again], torch.tensor(clicked).to(known))

    alike = likeness(cells, references, known)
    log_odds, votes, score = (output.float() for output in network.head(*features, planes, alike))
    margin = 3 * (alike[:memories, :1] - alike[:memories, 1:])
    return (
        segmentation_loss(log_odds, truths)
        + _outline_loss(log_odds, truths)
        + _vote_loss(votes, boxes, weights, seams, people)
        + _score_loss(score, log_odds, truths)
        + 0.2 * _cross_entropy(margin, F.avg_pool2d(truths[:memories], 4)).mean()
    )


def _after(
    rng: Generator, prompt: Prompt, truth: np.ndarray, tried: np.ndarray, is_followed: bool
) -> Prompt:
    """The prompt that goes on from the network's answer: a frame, a zoom or a click later."""
    if is_followed:
        return prompt._replace(earlier=shifted(rng, tried))
    prompt = corrected(rng, prompt, truth, tried) if rng.random() < 0.75 else prompt
    return prompt._replace(earlier=tried)


def likeness(cells: Tensor, references: Tensor, known: Tensor) -> Tensor:
    """The library's `Memory.likeness` for a batch, with gradients. `known` is of the references."""
    products = (references.flatten(2).transpose(1, 2) @ cells.flatten(2)).float()
    planes = [
        3 * products.masked_fill(~side[..., None], -2).amax(1) * side.any(1, keepdim=True)
        for side in (known.flatten(1) > 0.6, known.flatten(1) < 0.2)
    ]
    return torch.stack(planes, 1).reshape(-1, 2, *cells.shape[2:])


def _outline_loss(log_odds: Tensor, truths: Tensor) -> Tensor:
    """Cross-entropy again, at the outline and most of all on thin parts."""
    coarse = F.interpolate(F.avg_pool2d(truths, 4), scale_factor=4.0, mode="bilinear")
    return 6 * F.binary_cross_entropy_with_logits(log_odds, truths, (truths - coarse).abs())


def _vote_loss(
    votes: Tensor, boxes: Tensor, weights: Tensor, seams: Tensor, people: Tensor
) -> Tensor:
    sides, boxes = VOTE_UNIT * votes[:, :4].clamp(-4, 4).exp(), boxes.clamp(min=1)

    def area(distances: Tensor) -> Tensor:
        return (distances[:, :1] + distances[:, 2:3]) * (distances[:, 1:2] + distances[:, 3:])

    shared = area(torch.minimum(sides, boxes))
    iou = shared / (area(sides) + area(boxes) - shared)
    errors = -iou.log() + (1 + 3 * seams) * _cross_entropy(votes[:, 4:5], seams)
    errors = errors + 0.3 * _cross_entropy(votes[:, 5:6], iou.detach())
    errors = errors + 0.25 * people.abs() * _cross_entropy(votes[:, 6:], people.clamp(min=0))
    return 0.7 * (weights * errors).sum() / len(votes)


def _score_loss(score: Tensor, log_odds: Tensor, truths: Tensor) -> Tensor:
    found, wanted = log_odds > 0, truths > 0.5
    iou = (found & wanted).sum((1, 2, 3)) / ((found | wanted).sum((1, 2, 3)) + 1)
    return 0.3 * _cross_entropy(score.flatten(), iou).mean()


def _cross_entropy(log_odds: Tensor, truth: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(log_odds, truth, reduction="none")
