"""One training example for the close-up network: a picture, a prompt, and the right answer."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from jsal_core.detection.prompts import Click, Prompt

from . import scenes
from .augmentation import Size, log_uniform, pick
from .canvas import Canvas, Figure, photographed, sprite_of, window_around
from .drawing import smooth_noise
from .photos import Photo, Photos, Thing

_SCENES: dict[scenes.Scene, float] = {
    scenes.salient: 0.22, scenes.group: 0.08, scenes.people: 0.1,
    scenes.filmed: 0.04, scenes.passer_by: 0.05, scenes.portrait: 0.12, scenes.sitters: 0.04,
    scenes.pedestrians: 0.17, scenes.cluster: 0.08, scenes.drawn: 0.03, scenes.camouflaged: 0.01,
    scenes.scene_only: 0.05, scenes.avatar: 0.015, scenes.traffic: 0.035,
}  # fmt: skip
_SMALL_SCENES = _SCENES | {
    scenes.portrait: 0,
    scenes.sitters: 0,
    scenes.avatar: 0,
    scenes.traffic: 0,
    scenes.pedestrians: 0.35,
}
_LARGE_SCENES = _SCENES | {scenes.portrait: 0.35, scenes.pedestrians: 0.12, scenes.passer_by: 0}
_PHOTOGRAPHS = scenes.salient, scenes.long_object, scenes.people, scenes.filmed
_SMALL, _LARGE = 100**2, 150**2  # pixels
_LEAST_SEEN = 24  # pixels of a figure that count as seeing it


class Lesson(NamedTuple):
    image: np.ndarray
    prompt: Prompt
    figures: list[Figure]  # the right answer
    is_split: bool
    remembered: tuple[np.ndarray, np.ndarray] | None = None  # an earlier close-up, and its mask


def detection(rng: Generator, photos: Photos, size: Size) -> Lesson:
    """The map points roughly at some objects. People of their size beside them count too."""
    area = size[0] * size[1]
    weights = _SMALL_SCENES if area < _SMALL else _LARGE_SCENES if area > _LARGE else _SCENES
    scene = _weighted(rng, weights | {scenes.long_object: 0.24 * max(size[0] / size[1] - 0.9, 0)})
    canvas = scene(rng, photos, size)
    if scene in _PHOTOGRAPHS and rng.random() < 0.08:  # it passes things that the map leaves out
        _distract(rng, photos, canvas, None)
    elif scene in _PHOTOGRAPHS and rng.random() < 0.18:
        scenes.obstruct(rng, photos, canvas)
    is_far = rng.random() < (0.7 if scene is scenes.pedestrians else 0.3 if area < _SMALL else 0.08)
    scenes.develop(rng, canvas, is_far)
    subjects = _seen(canvas.subjects)
    tallest = max((np.ptp(figure.edges[1::2]) for figure in subjects), default=np.inf)
    beside = [
        f for f in _seen(canvas.others) if f.is_person and np.ptp(f.edges[1::2]) > 0.6 * tallest
    ]
    marked = [f for i, f in enumerate(subjects) if not (i and f.is_person and rng.random() < 0.12)]
    truth = _union(marked, size)
    if not subjects:
        noise = smooth_noise(rng, truth.shape[::-1], len(truth) * rng.uniform(0.2, 0.7))[..., 0]
        centre = cv2.blur(np.pad(np.ones(np.array(truth.shape) - 16, "f4"), 8), (15, 15))
        truth = (0.3 * noise + centre > rng.uniform(0.5, 1.1)).astype(np.float32)
    elif scene is scenes.traffic and truth.any():  # a coarse map takes in the road between them
        reach = int(len(truth) * rng.uniform(0.05, 0.5)) | 1
        truth = cv2.morphologyEx(truth, cv2.MORPH_CLOSE, np.ones((reach, reach), np.uint8))
    coarseness = rng.uniform(1.5, 6) if is_far else log_uniform(rng, 1, 4)
    found, movers = rough(rng, canvas.image, truth, coarseness), None
    if scene is scenes.camouflaged or rng.random() < (0.8 if is_far else 0.4 if subjects else 0.2):
        movers = found
        if scene is not scenes.camouflaged and rng.random() < 0.4:
            some = _union([f for f in marked if rng.random() < 0.7], size)
            movers = rough(
                rng, canvas.image, _part_of(rng, some) if rng.random() < 0.4 else some, coarseness
            )
            found = np.maximum(found, movers)
    return Lesson(
        canvas.image, Prompt(map=found, movers=movers), subjects + beside, canvas.is_split
    )


def moving_part(rng: Generator, photos: Photos, size: Size) -> Lesson:
    """Only a hand or a head has moved. The answer is all that is seen of its owner."""
    photo = pick(rng, photos.with_people if rng.random() < 0.8 else photos.objects)
    thing = pick(rng, photo.objects)
    rows, columns = np.nonzero(thing.mask[::4, ::4])
    at, side = rng.integers(max(rows.size, 1)), np.ptp(thing.edges[1::2]) * rng.uniform(0.12, 0.3)
    centre = np.array((columns[at], rows[at])) * 4 if rows.size else thing.edges[:2]
    window = window_around(rng, np.concatenate((centre - side, centre + side)), size, 1)
    canvas = photographed(rng, photo, [thing], [], window, size)
    scenes.develop(rng, canvas, False)
    truth = _union(canvas.subjects, size)
    middle = np.zeros_like(truth)
    shape = np.array(truth.shape[::-1])
    cv2.ellipse(
        middle, ((shape / 2).tolist(), (shape * rng.uniform(0.5, 0.8, 2)).tolist(), 0), (1,), -1
    )
    found = rough(rng, canvas.image, truth * middle, rng.uniform(1.5, 4))
    return Lesson(canvas.image, Prompt(map=found, movers=found), _seen(canvas.subjects), False)


def selection(rng: Generator, photos: Photos, size: Size) -> Lesson:
    """Clicks or a box point at any one thing."""
    photo, thing = _any_thing(rng, photos)
    has_box = rng.random() < (0.7 if thing.is_part else 0.3)
    # The first click says nothing of the thing's size.
    is_blind = not has_box and rng.random() < 0.5
    margin = log_uniform(rng, 0.9, 5) if is_blind else rng.uniform(1.2, 1.8)
    canvas = photographed(
        rng, photo, [thing], [], window_around(rng, thing.edges, size, margin), size
    )
    if rng.random() < 0.2:
        _distract(rng, photos, canvas, sprite_of(photo, thing))
    scenes.develop(rng, canvas, rng.random() < 0.08)
    if not (figures := _seen(canvas.subjects)):
        return selection(rng, photos, size)
    truth = _union(figures, size)
    if has_box:
        edges = figures[0].edges
        sides = np.tile(edges[2:] - edges[:2], 2)
        loose = rng.normal(0.3, 1, 4) * (-1, -1, 1, 1) * sides * pick(rng, (0.005, 0.02, 0.06))
        prompt = Prompt(box=tuple((edges + loose) / np.tile(size, 2)))
    else:
        prompt = corrected(rng, Prompt(), truth, np.zeros_like(truth))
        for _ in range(pick(rng, (1, 2, 3)) if thing.is_part or rng.random() < 0.2 else 0):
            earlier = rough(rng, canvas.image, truth, 1, 2)
            prompt = corrected(rng, prompt, truth, earlier)._replace(earlier=earlier)
    return Lesson(canvas.image, prompt, figures, canvas.is_split)


def following(rng: Generator, photos: Photos, size: Size) -> Lesson:
    """A memory and the last mask point at one thing, which may be hidden or gone."""
    if (kind := rng.random()) < 0.17:
        video = pick(rng, photos.videos)
        views = [(photo, photo.objects[0]) for photo in (pick(rng, video), pick(rng, video))]
    else:
        views = [pick(rng, photos.walkers) if kind < 0.4 else _any_thing(rng, photos)] * 2
    is_walker = 0.17 < kind < 0.4
    is_moved = is_walker or (not views[0][1].is_part and rng.random() < 0.35)
    is_gone, is_far = rng.random() < 0.1, rng.random() < (0.6 if is_walker else 0.1)
    before = _view(rng, photos, *views[0], size, is_moved, 0.2)
    if kind > 0.17 and rng.random() < 0.35:  # it turns, and shows parts that were not seen
        unseen = _part_of(rng, np.full(size[::-1], 255, np.uint8))
        if unseen[before.subjects[0].mask > 0].sum() < 0.7 * before.subjects[0].mask.sum():
            before.cover(cv2.merge((scenes.empty(rng, photos, size).image, unseen)))
    if is_gone:
        views[1] = pick(rng, photos.walkers) if is_walker else _any_thing(rng, photos)
    now = _view(rng, photos, *views[1], size, is_moved, 0.6)
    seed = rng.integers(2**31)
    for canvas in (before, now):  # mostly in the same light
        scenes.develop(np.random.default_rng(seed) if rng.random() < 0.75 else rng, canvas, is_far)
    remembered = _bent(rng, cv2.merge((before.image, before.subjects[0].mask)))
    earlier = None
    if rng.random() < 0.88:
        whole = _union(now.subjects[:1], size)
        if rng.random() < 0.2:  # most of it had been lost or hidden
            whole = _part_of(rng, whole)
        if now.others and rng.random() < 0.35:
            whole = np.maximum(whole, _union([pick(rng, now.others)], size) * rng.uniform(0.4, 1))
        earlier = shifted(
            rng, rough(rng, now.image, whole, log_uniform(rng, 0.7, 2.5), rng.uniform(0.5, 2))
        )
    figures = [] if is_gone else _seen(now.subjects[:1])
    memory = remembered[..., :3].copy(), remembered[..., 3].copy()
    return Lesson(now.image, Prompt(earlier=earlier), figures, now.is_split, memory)


def rough(
    rng: Generator, image: np.ndarray, truth: np.ndarray, blur: float, errors: float = 1
) -> np.ndarray:
    """A map of `truth` as a coarse method would give it: rounded, bitten and padded."""
    size, errors = truth.shape[::-1], errors * log_uniform(rng, 0.4, 2)
    wide = cv2.blur(cv2.blur(truth, box := (min(size) // 8 * 2 + 1,) * 2), box)
    # Most errors are a patch of one colour near the outline, such as a sleeve or a cushion.
    colours, outline = cv2.resize(image, size), np.argwhere(np.abs(wide - 0.45) < 0.35)
    rows, columns = (np.arange(n, dtype=np.float32) for n in truth.shape)
    for _ in range(rng.poisson(1.6 * errors) if outline.size else 0):
        (y, x), reach = np.array(rng.choice(outline)).tolist(), min(size) * rng.uniform(0.1, 0.35)
        unlike = cv2.transform(cv2.absdiff(colours, np.append(colours[y, x], 0.0)), np.ones((1, 3)))
        far = np.square((rows - y) / reach)[:, None] + np.square((columns - x) / reach)
        patch = np.clip(3 - 3 * (far + unlike * np.float32(1 / rng.uniform(50, 160))), 0, 1)
        truth = truth + patch * rng.uniform(0.5, 1) * (float(truth[y, x] < 0.5) - truth)
    coarse, fine = (smooth_noise(rng, size, cell)[..., 0] for cell in (min(size) / 4, 3 * blur + 2))
    level = 0.7 * cv2.GaussianBlur(truth, (0, 0), blur) + 0.3 * wide - rng.normal(0.44, 0.07)
    level += errors * np.minimum(4 * wide, 1) * (0.1 * fine + 0.07 * coarse * np.abs(coarse))
    return 1 / (1 + np.exp(np.clip(level * -log_uniform(rng, 6, 25), -20, 20)))


def shifted(rng: Generator, mask: np.ndarray) -> np.ndarray:
    """As if the object had moved in a way that was not foreseen."""
    size, spread = np.array(mask.shape[::-1]), log_uniform(rng, 0.008, 0.12)
    scale = np.exp(rng.normal(0, 0.6 * spread))
    matrix = cv2.getRotationMatrix2D((size / 2).tolist(), rng.normal(0, 40 * spread), scale)
    matrix[:, 2] += rng.normal(0, spread, 2) * size
    return cv2.warpAffine(mask, matrix, size.tolist())


def corrected(rng: Generator, prompt: Prompt, truth: np.ndarray, answer: np.ndarray) -> Prompt:
    """With one more click, well inside the worst error of `answer`."""
    wrong = [(truth > 0.5) > (answer > 0.5), (answer > 0.5) > (truth > 0.5)]
    missed, extra = (
        cv2.distanceTransform(np.pad(w, 1).view(np.uint8), cv2.DIST_L2, 3) for w in wrong
    )
    is_on = missed.max() >= extra.max()
    depth = (missed if is_on else extra)[1:-1, 1:-1]
    if not depth.any():
        return prompt
    y, x = np.array(rng.choice(np.argwhere(depth >= depth.max() * pick(rng, (0.3, 0.7, 0.95)))))
    click = Click((x + 0.5) / depth.shape[1], (y + 0.5) / depth.shape[0], bool(is_on))
    return prompt._replace(clicks=(*prompt.clicks, click))


def _weighted[Choice](rng: Generator, weights: dict[Choice, float]) -> Choice:
    running = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(running, rng.random() * running[-1]))]


def _seen(figures: list[Figure]) -> list[Figure]:
    return [figure for figure in figures if cv2.sumElems(figure.mask)[0] > 255 * _LEAST_SEEN]


def _union(figures: list[Figure], size: Size) -> np.ndarray:
    """float32, 0..1, with a cell for every 2×2 pixels."""
    total = np.zeros(size[::-1], np.uint8)
    for figure in figures:
        total = cv2.add(total, figure.mask)
    return cv2.resize(total, None, fx=0.5, fy=0.5) * np.float32(1 / 255)


def _part_of(rng: Generator, mask: np.ndarray) -> np.ndarray:
    return mask * (
        smooth_noise(rng, mask.shape[::-1], len(mask) / 2)[..., 0] > rng.uniform(-0.5, 1)
    )


def _any_thing(rng: Generator, photos: Photos) -> tuple[Photo, Thing]:
    if (chance := rng.random()) < 0.55:
        return max((pick(rng, photos.things) for _ in range(3)), key=lambda pair: _side(pair[1]))
    among = photos.groups if chance < 0.68 else photos.with_people if chance < 0.76 else None
    photo = pick(rng, among or photos.objects)
    return photo, pick(rng, photo.objects)


def _side(thing: Thing) -> float:
    """Up to a size that is sharp enough in a close-up."""
    return min(float(np.prod(thing.edges[2:] - thing.edges[:2])) ** 0.5, 40)


def _view(
    rng: Generator,
    photos: Photos,
    photo: Photo,
    thing: Thing,
    size: Size,
    is_moved: bool,
    distraction: float,
) -> Canvas:
    """The thing in its own picture, or moved into another."""
    window = window_around(rng, thing.edges, size, rng.uniform(1.3, 2.2))
    if is_moved:
        is_held = thing.kind != "person" and rng.random() < 0.4
        canvas = (scenes.holder if is_held else scenes.empty)(rng, photos, size)
        scale = np.tile(size / (window[2:] - window[:2]), 2)
        edges = (thing.edges - np.tile(window[:2], 2)) * scale
        canvas.subjects.append(canvas.paste(rng, sprite_of(photo, thing), edges))
    else:
        canvas = photographed(rng, photo, [thing], [], window, size)
    canvas.subjects[0].is_person = thing.kind == "person" if photo.is_labelled else None
    if rng.random() < distraction:
        _distract(rng, photos, canvas, sprite_of(photo, thing))
    return canvas


def _distract(rng: Generator, photos: Photos, canvas: Canvas, twin: np.ndarray | None) -> None:
    """Put look-alikes or other things beside the subject, some behind it and some in front."""
    subject = canvas.subjects[0]
    sides = np.maximum(subject.edges[2:] - subject.edges[:2], 4)
    for _ in range(pick(rng, (1, 1, 2, 3))):
        if twin is None:
            sprite, is_twin = sprite_of(*pick(rng, photos.cutouts)), False
        elif is_twin := rng.random() < 0.35:
            sprite = twin
        else:
            sprite = (scenes.walker if subject.is_person else scenes.cutout)(rng, photos)
        aspect = sprite.shape[1] / len(sprite)
        height = sides[1] * np.exp(rng.normal(0, 0.1 if is_twin or subject.is_person else 0.35))
        half = np.array((height * aspect, height)) / 2 / (1 if is_twin else max(aspect, 1))
        across = rng.uniform(0.55 if is_twin else 0.15, 1.2) * pick(rng, (-1, 1))
        centre = (subject.edges[:2] + subject.edges[2:]) / 2 + sides * (across, rng.normal(0, 0.18))
        in_front, mask = cv2.merge((canvas.image, subject.mask)), subject.mask
        canvas.others.append(
            canvas.paste(rng, sprite, np.concatenate((centre - half, centre + half)))
        )
        if rng.random() < 0.5:
            canvas.cover(in_front)
            subject.mask = mask
    if rng.random() < 0.2:
        scenes.obstruct(rng, photos, canvas)


def _bent(rng: Generator, picture: np.ndarray) -> np.ndarray:
    size = picture.shape[1], picture.shape[0]
    places = np.dstack(np.meshgrid(*(np.arange(n, dtype=np.float32) for n in size)))
    places += smooth_noise(rng, size, min(size) / 3, 2) * np.float32(
        min(size) * rng.uniform(0, 0.08)
    )
    return cv2.remap(picture, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
