"""Fusion's objects. Its map says where to look, and a close-up of each place says what is there."""

from functools import partial
from itertools import chain
from math import prod
from operator import call

import cv2
import numpy as np

from ..box import WHOLE, Edges, hull
from ..imaging.arrays import Bytes, Mask, size_of
from ..methods.interface import KeyView
from ..runtime.threads import CORES, parallel_map
from ..settings import Settings
from .candidates import Before, Candidate, Look, candidates_in
from .detection import Detection, resampled
from .regions import MOST_OBJECTS, measured, regions_of
from .windows import Framing, clusters

Shot = partial[list[Candidate]]

_THREADS = min(CORES, 4)
_MOSTLY = 0.8  # of a region, that makes it one mover
_LEAST_SUPPORT = 0.2  # of an object, that the map must cover
_TAKEN = 0.5  # of an object that is already another's; more makes it a duplicate
_FRAGMENT, _SAME_COLOURS = 0.15, 0.9  # of the whole's area; the product of their appearances
_GESTURE = 4  # times that the moving part of a sitter counts
_SLIVER = np.ones((7, 7), np.uint8)


def detect(view: KeyView, before: Before | None, level: int, settings: Settings) -> list[Detection]:
    """The objects under the parts of the map that are above `level`.

    A mover gets a close-up without the still things around it, or what it passes would be taken for
    a part of it. The exception is a moving part of a person, such as a sitter's hand.
    """
    camera = _Camera(view, before, level, settings)
    movers, others = _movers_and_others(view, level, settings.moving_only)
    shots = camera.shots(camera.looks(others, is_of_movers=False), 0.4 if movers.any() else 0.8)
    candidates: list[Candidate] = []
    # A sitter must be found before the movers. Without one, all close-ups are taken at once.
    if before and any(one.is_sitter for one in before.objects):
        candidates, shots = _taken(shots), []
        for person in (one for one in candidates if one.detection.is_sitter):
            movers = movers * (cv2.dilate(person.cells.view(np.uint8), _SLIVER) == 0)
    candidates += _taken(shots + camera.shots(camera.looks(movers, is_of_movers=True), 0.85))
    candidates += _taken(camera.shots(_wider_looks(candidates), 1))
    candidates = [one for one in candidates if not _is_fragment(one, candidates)]
    return _distinct(candidates, view, level, settings.min_area)


class _Camera:
    """Plans one frame's close-ups. In a crowd they get smaller, and then the least are left out."""

    def __init__(
        self, view: KeyView, before: Before | None, level: int, settings: Settings
    ) -> None:
        self._view, self._before, self._level, self._settings = view, before, level, settings
        self._framing = Framing(size_of(view.picture), size_of(view.levels), settings.downscale)
        self._budget = self._framing.budget

    def looks(self, levels: Bytes, is_of_movers: bool) -> list[Look]:
        """At this map's regions, the heaviest first."""
        least = self._settings.min_area / 2  # a small object's region is often smaller than it is
        regions = [region.edges for region in regions_of(levels, self._level, least)[1]]
        groups = clusters(regions, self._framing)
        return [Look(hull(regions[i] for i in group), levels, is_of_movers) for group in groups]

    def shots(self, looks: list[Look], share: float) -> list[Shot]:
        """Using about this `share` of the budget that is left."""
        windows, shots = [self._framing.window(look.regions) for look in looks], []
        wanted = sum(prod(self._framing.input_size(window)) for window in windows)
        allowed, mirror = share * self._budget, self._settings.is_thorough
        shrink, reserve = min(max(allowed, 0) / max(wanted, 1), 1) ** 0.5, self._budget - allowed
        for look, window in zip(looks, windows, strict=True):
            if self._budget > reserve / 2:
                self._budget -= prod(size := self._framing.input_size(window, shrink))
                shots.append(
                    partial(
                        candidates_in,
                        self._view,
                        self._before,
                        look,
                        window,
                        size,
                        self._level,
                        mirror,
                    )
                )
        return shots


def _taken(shots: list[Shot]) -> list[Candidate]:
    found = parallel_map(call, shots, _THREADS) if len(shots) > 1 else map(call, shots)
    return list(chain.from_iterable(found))


def _movers_and_others(view: KeyView, level: int, moving_only: bool) -> tuple[Bytes, Bytes]:
    """A map of the movers, and one of the regions that are not mostly movers."""
    count, labels = cv2.connectedComponents((view.levels > level).view(np.uint8))
    labels = labels.astype(np.intp)
    areas, moved = (
        np.bincount(one, minlength=count) for one in (labels.ravel(), labels[view.movers > level])
    )
    is_mover = moved > _MOSTLY * areas
    is_other = ~is_mover & (moved > 0 if moving_only else True)
    is_other[0] = False
    movers, others = (
        view.levels * cv2.dilate(kind[labels].view(np.uint8), np.ones((5, 5), np.uint8))
        for kind in (is_mover, is_other)
    )
    return cv2.max(movers, view.movers), others


def _wider_looks(candidates: list[Candidate]) -> list[Look]:
    """Again at the still objects that their windows cut off."""
    wider: dict[Edges, Look] = {}
    for one in candidates:
        if one.is_cut_off and one.is_owned and not one.look.is_of_movers:
            look = wider.get(one.look.regions, one.look)
            wider[one.look.regions] = look._replace(
                regions=hull([look.regions, one.detection.edges])
            )
    return list(wider.values())


def _is_fragment(candidate: Candidate, others: list[Candidate]) -> bool:
    """Whether it is a bit of a larger thing of its colour, of which only the rim shows motion."""
    found = candidate.detection
    return candidate.look.is_of_movers and any(
        found.area < _FRAGMENT * whole.detection.area
        and found.appearance @ whole.detection.appearance > _SAME_COLOURS
        and whole.cells[candidate.cells].mean() > _MOSTLY
        for whole in others
    )


def _distinct(
    candidates: list[Candidate], view: KeyView, level: int, min_area: float
) -> list[Detection]:
    """Windows overlap, so an object may be found twice. The one that saw it best has it."""

    def rank(one: Candidate) -> tuple[bool, bool, bool, bool, float]:
        return (
            not one.is_cut_off,
            one.is_owned,
            one.detection.is_sitter,
            one.look.is_of_movers,
            one.detection.area,
        )

    taken, kept = np.zeros(view.levels.shape, bool), list[Candidate]()
    for one in sorted(candidates, key=rank, reverse=True):
        own, found = one.cells & ~taken, one.detection
        free = np.count_nonzero(own) / np.count_nonzero(one.cells)
        if free < 1 - _TAKEN or (one.is_cut_off and not one.is_owned) or _is_scene(one, kept):
            continue
        if np.mean(view.levels[own] > level) < _LEAST_SUPPORT:
            continue
        if (
            rest := found if free > 0.9 else _without(found, taken, level)
        ) and rest.area >= min_area:
            moved = float(np.mean(view.movers[own] > level))
            moved = min(moved * _GESTURE, 1) if rest.is_sitter else moved
            kept.append(one._replace(detection=rest._replace(moved=moved)))
            taken |= own
    detections = sorted((one.detection for one in kept), key=lambda one: (one.is_mover, one.area))
    return detections[::-1][:MOST_OBJECTS]


def _is_scene(candidate: Candidate, others: list[Candidate]) -> bool:
    """Whether several movers are inside it, as on a road."""
    if candidate.look.is_of_movers:
        return False
    around = cv2.dilate(candidate.cells.view(np.uint8), _SLIVER)
    inside = [one for one in others if one.detection.is_mover and around[one.cells].mean() > 0.8]
    return len(inside) >= 2


def _without(found: Detection, taken: Mask, level: int) -> Detection | None:
    window, levels, *_ = found.shape
    free = resampled(~taken * np.uint8(255), WHOLE, window, size_of(levels))
    shape = found.shape._replace(
        levels=cv2.morphologyEx(np.minimum(levels, free), cv2.MORPH_OPEN, _SLIVER)
    )
    seen = measured(shape, level)
    return seen and Detection(
        seen.edges, shape, seen.area, found.score, found.appearance, is_sitter=found.is_sitter
    )
