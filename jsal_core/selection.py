"""Clicks and boxes that point at the thing to follow. Light enough for `jsal --help` to import."""

from collections.abc import Iterable
from math import floor
from typing import NamedTuple

from .box import Box
from .errors import SettingError

Point = tuple[int, int, bool]  # x, y, and whether it is on the thing


class Selection(NamedTuple):
    """All that points at it on one frame, in that frame's pixels."""

    frame: int
    clicks: tuple[Point, ...] = ()
    box: Box | None = None

    @property
    def can_start(self) -> bool:
        """Whether it says where the thing is, and not only where it is not."""
        return self.box is not None or any(is_on for _, _, is_on in self.clicks)

    def cut_to(self, area: Box) -> Selection:
        """Without what lies outside `area`."""
        clicks = tuple(click for click in self.clicks if area.contains(*click[:2]))
        return Selection(self.frame, clicks, self.box if self.box and self.box.iou(area) else None)


# One for each frame that has any. Following starts from the first, and the others correct it.
Selections = tuple[Selection, ...]


def merged(prompts: Selections) -> Selections:
    """Prompts in the order in which they were made, with those of one frame together."""
    frames: dict[int, Selection] = {}
    for new in prompts:
        old = frames.get(new.frame, Selection(new.frame))
        frames[new.frame] = Selection(new.frame, old.clicks + new.clicks, new.box or old.box)
    first = next((one for one in frames.values() if one.can_start), None)
    if first is None and frames:
        raise SettingError("first click on the thing to follow, or give a box around it")
    return tuple(sorted(frames.values(), key=lambda one: one is not first))


def within(prompts: Selections, area: Box) -> Selections:
    """What is left of them in `area`; nothing if that does not say where the thing is."""
    left = tuple(one for one in (p.cut_to(area) for p in prompts) if one.clicks or one.box)
    return left if any(one.can_start for one in left) else ()


def checked_selection(
    clicks: Iterable[Point], box: Box | None, size: tuple[int, int], roi: Box | None
) -> Selection:
    """What a caller gave, for a frame of this size of which `roi` is analysed."""
    area = roi or Box(0, 0, *size)
    where = "the region {},{},{},{}".format(*roi) if roi else "the {}×{} picture".format(*size)
    try:
        points = tuple((floor(x), floor(y), bool(is_on)) for x, y, is_on in clicks)
        box = None if box is None else Box(*map(round, box))
    except TypeError, ValueError, OverflowError:
        form = "a click is (x, y, is_on), and a box is (x, y, width, height), in pixels"
        raise SettingError(form) from None
    for x, y, _ in points:
        if not area.contains(x, y):
            raise SettingError(f"the click at {x},{y} is outside {where}")
    if box is not None and box.moved(-area.x, -area.y).clipped(area[2:]) is None:
        raise SettingError("the box {},{},{},{} has no pixel in {}".format(*box, where))
    return Selection(0, points, box)
