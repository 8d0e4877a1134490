"""Which of a frame's regions belong to which track."""

from collections.abc import Sequence

from .regions import Region, overlap
from .track import Track

_ESTABLISHED_TIME = 0.4  # seconds; from this age a still object keeps its id when a mover passes
_LONGEST_SPLIT = 0.6  # seconds; parts that stay apart for longer are separate objects

TAKEOVER = 2.0  # how many times stronger than the main object another must grow
_LEAST_OVERLAP = 0.05
_REMNANT = 0.12  # of a track's strength; a smaller region is a speck left by a hidden object
_SAME_OBJECT = 0.5  # the IoU at which a mover is a still object that has started to move
_INSIDE = 0.6  # the fraction of a part's box that must lie in its object's
_FRAGMENT_MASS, _FRAGMENT_REACH = 0.2, 0.2  # of a whole object's mass, and of its longer side
_STILL_REACH = 0.06  # for a part that has not moved, and is more likely a separate object
_WITHIN = 0.85  # like `_INSIDE`, for a part of a still object that a mover touches
_WITHIN_MARGIN = 0.02  # of the picture
_DRIFT_RATE = 1.0  # fractions of the picture a second by which an object may leave its course
_MAX_DRIFT = 0.08


def associate(
    tracks: Sequence[Track], regions: list[Region], elapsed: float
) -> tuple[dict[int, Region], list[Region]]:
    """The region of each track that has one, by the track's index, and the regions left over."""
    pairs = []
    for index, track in enumerate(tracks):
        predicted = track.filter.predicted(elapsed)
        margin = min(_DRIFT_RATE * (track.unseen + elapsed), _MAX_DRIFT)
        claim = track.strength * (1 if index else TAKEOVER)  # the first is the main one
        for place, region in enumerate(regions):
            iou, inside = overlap(region.edges, predicted.edges, margin)
            is_other_kind = region.has_moved != track.has_moved and (
                track.has_moved or track.age >= _ESTABLISHED_TIME
            )
            is_other_kind &= iou < _SAME_OBJECT
            if is_other_kind and (region.touches or (region.has_moved and not track.unseen)):
                continue
            if iou >= _LEAST_OVERLAP or inside >= _INSIDE:
                # Weighted, so that an object's id stays with its largest part.
                fit = iou**0.5 * min(claim, region.mass)
                pairs.append((not is_other_kind, fit, inside, index, place))
    pairs.sort(reverse=True)
    found: dict[int, Region] = {}
    free = dict(enumerate(regions))
    for *_, index, place in pairs:
        if (
            index not in found
            and place in free
            and free[place].mass > _REMNANT * tracks[index].strength
        ):
            found[index] = free.pop(place)
    for *_, inside, index, place in pairs:
        is_part = (
            index in found and place in free and free[place].has_moved == found[index].has_moved
        )
        if is_part and inside >= _INSIDE and tracks[index].split < _LONGEST_SPLIT:
            found[index] = found[index].joined(free.pop(place))
    for place, region in list(free.items()):
        # What lies where a still object was belongs to it: its far side, past someone who stands in
        # front of it, or a part of it that starts to move. A visitor sticks out of that box.
        for index, whole in found.items():
            is_beside = region.touches or not whole.touches.isdisjoint(region.labels)
            extent = tracks[index].extent(elapsed)
            is_within = overlap(region.edges, extent, _WITHIN_MARGIN)[1] > _WITHIN
            if is_beside and is_within and not whole.has_moved:
                found[index] = whole.joined(free.pop(place))
                break
    wholes, visitors = dict(found), {index for index in found if tracks[index].came_moving}
    # Still parts of known objects come first, as they may link other moving parts to them.
    known = {label for whole in found.values() for label in whole.labels}
    for place, region in sorted(free.items(), key=lambda item: item[1].touches.isdisjoint(known)):
        owner = next(
            (key for key, whole in wholes.items() if _is_fragment(region, whole, key in visitors)),
            None,
        )
        if owner is None:
            wholes[-1 - place] = region
        else:
            wholes[owner] = wholes[owner].joined(region)
    return {key: wholes.pop(key) for key in found}, list(wholes.values())


def _is_fragment(part: Region, whole: Region, is_visitor: bool) -> bool:
    """Whether something new is more likely a part of `whole`, such as a head or a hand."""
    if not part.touches.isdisjoint(whole.labels) and not is_visitor:
        return True  # the rest of an object of which only a part moves; all of a visitor has moved
    if not whole.touches.isdisjoint(part.labels):
        # Such as a hand raised beside it, or its head when its arms have moved already.
        return part.mass < _FRAGMENT_MASS * whole.mass or (whole.has_moved and not is_visitor)
    left, top, right, bottom = whole.edges
    reach = (_FRAGMENT_REACH if part.has_moved else _STILL_REACH) * max(right - left, bottom - top)
    is_small = part.mass < _FRAGMENT_MASS * whole.mass and part.has_moved <= whole.has_moved
    return is_small and overlap(part.edges, whole.edges, reach / 2)[0] > 0
