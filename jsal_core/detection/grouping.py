"""From a close-up's answer to its objects: the cells that vote for the same box are one object."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from ..box import Edges
from ..imaging.arrays import Floats, Mask, size_of
from .close_up import Answer

f32 = np.float32

_SAME_BOX = 0.6  # the IoU at which two votes agree
_LEAST_FILL = 0.1  # of its box, that an object's voters must cover
_LEAST_CELLS = 4
_MOST_SEEDS = 24
_STRAY = 0.15  # a cell whose vote has a lower IoU with every object's box belongs to none
# The IoU of the votes on the two sides of a border, above which it runs through one object.
_SEAMLESS, _SEAMLESS_PEOPLE = 0.45, 0.7
_SEAM_WEIGHT = 0.03  # how much a seam's log-odds count against that IoU
_REACH = 4  # cells across which two parts may be joined, such as those beside a post
_HIDDEN = 0.15  # of its side; an object whose cells vote for this much beyond it is partly hidden


class Group(NamedTuple):
    log_odds: Floats  # as the answer's, but for this object alone
    box: Floats  # what its cells voted for
    trust: float  # 0..1
    cells: Mask  # that voted for it


def objects_in(answer: Answer) -> list[Group]:
    inside = cv2.resize(answer.log_odds, size_of(answer.seams)) > 0
    votes, trust = answer.boxes[:, inside].T, 1 / (1 + np.exp(-answer.trust))
    boxes = _agreed_boxes(votes, trust[inside], inside.size)
    if not boxes:
        return []
    fits = _ious(np.array(boxes), votes)
    owners = np.full(inside.shape, -1)
    owners[inside] = np.where(fits.max(axis=0) > _STRAY, fits.argmax(axis=0), len(boxes))
    parts = [own for index in range(len(boxes)) if (own := owners == index).any()]
    parts = _joined_where_seamless(parts, answer)
    masks = _divided(answer.log_odds, [*parts, owners == len(boxes)])
    return [
        Group(mask, voted_box(answer, own), float(trust[own].mean()), own)
        for mask, own in zip(masks, parts, strict=False)
    ]


def voted_box(answer: Answer, cells: Mask) -> Floats:
    """Each side is judged mostly by the cells that are nearest to it."""
    (y, x), (height, width) = np.nonzero(cells), cells.shape
    places, votes = np.array(((x + 0.5) / width, (y + 0.5) / height) * 2), answer.boxes[:, cells]
    weights = (np.abs(votes - places) + 0.02) ** -2
    return (weights * votes).sum(axis=1) / weights.sum(axis=1)


def with_hidden_parts(seen: Edges, voted: Edges) -> Edges:
    """What is seen is measured more exactly than the votes are, so they count only if far out."""
    edges = []
    for index, (ours, theirs) in enumerate(zip(seen, voted, strict=True)):
        side, outwards = seen[index % 2 + 2] - seen[index % 2], 1 if index > 1 else -1
        beyond = outwards * (theirs - ours) / side
        share = min(max(beyond / _HIDDEN - 0.5, 0), 1)
        edges.append(min(max(ours + share * (theirs - ours), 0), 1))
    return edges[0], edges[1], edges[2], edges[3]


def _agreed_boxes(votes: Floats, trust: Floats, cells: int) -> list[Floats]:
    """Again and again: the most trusted vote that is left, averaged with those that agree."""
    boxes: list[Floats] = []
    for _ in range(_MOST_SEEDS):
        if len(votes) < _LEAST_CELLS:
            break
        box = votes[trust.argmax()]
        weights = trust * (_ious(box[None], votes)[0] > _SAME_BOX)
        box = weights @ votes / weights.sum()
        agree = (_ious(box[None], votes)[0] > _SAME_BOX) | (weights > 0)
        seen = np.prod(np.minimum(box[2:], 1) - np.maximum(box[:2], 0))
        if agree.sum() >= max(_LEAST_CELLS, _LEAST_FILL * seen * cells) or not boxes:
            boxes.append(box)
        votes, trust = votes[~agree], trust[~agree]
    return boxes


def _joined_where_seamless(parts: list[Mask], answer: Answer) -> list[Mask]:
    """Votes drift from one end of a large object to the other, but they jump between two."""
    left = dict(enumerate(parts))

    @cache
    def away(part: int) -> Floats:
        return cv2.distanceTransform((~left[part]).view(np.uint8), cv2.DIST_C, 3)

    @cache
    def margin(pair: tuple[int, int]) -> float:
        first, second = pair
        return _seamlessness(answer, (left[first], left[second]), (away(first), away(second)))

    while len(left) > 1 and margin(best := max(combinations(left, 2), key=margin)) > 0:
        left[max(left) + 1] = left[best[0]] | left[best[1]]
        del left[best[0]], left[best[1]]
    return list(left.values())


def _seamlessness(answer: Answer, pair: tuple[Mask, Mask], away: tuple[Floats, Floats]) -> float:
    """Above 0 if the two parts are one object. `away` is each cell's distance from each."""
    gap = away[0][pair[1]].min()
    if gap > _REACH:
        return -1.0
    ours, theirs = (own & (distance <= gap) for own, distance in zip(pair, away[::-1], strict=True))
    agreement = _ious(*(answer.boxes[:, side].mean(axis=1)[None] for side in (ours, theirs))).item()
    has_person = max(answer.person[own].mean() for own in pair) > 0
    needed = _SEAMLESS_PEOPLE if has_person else _SEAMLESS
    return float(agreement - _SEAM_WEIGHT * (answer.seams[ours | theirs].mean() + 1) - needed)


def _divided(log_odds: Floats, cells: list[Mask]) -> list[Floats]:
    """The mask, cut along smooth lines between the owners of the coarser cells."""
    if len(cells) == 2 and not cells[1].any():
        return [log_odds]
    near = np.array(
        [
            cv2.resize(cv2.GaussianBlur(own.astype(f32), (5, 5), 0.9), size_of(log_odds))
            for own in cells
        ]
    )
    second, first = np.sort(near, axis=0)[-2:]
    lead = (near - np.where(near == first, second, first) - f32(1e-4)) / (first + f32(1e-4))
    return list(np.minimum(log_odds, 6 * lead))


def _ious(firsts: Floats, seconds: Floats) -> Floats:
    """(firsts, seconds), for rows of edges."""
    ours, theirs = firsts.T[:, :, None], seconds.T[:, None]
    sides = np.maximum(np.minimum(ours[2:], theirs[2:]) - np.maximum(ours[:2], theirs[:2]), 0)
    own, other = ((edges[2] - edges[0]) * (edges[3] - edges[1]) for edges in (ours, theirs))
    return sides[0] * sides[1] / (own + other - sides[0] * sides[1])
