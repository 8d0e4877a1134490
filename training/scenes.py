"""The close-ups that the network learns from: photographs, and scenes composed of their parts."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from . import drawing, stills
from .augmentation import Size, add_noise, compress, degrade, log_uniform, pick, recolour
from .canvas import Canvas, Figure, photographed, sprite_of, window_around
from .data import Sample
from .nuisances import Caption, blend, lamp_gain
from .photos import Photo, Photos, Thing

Scene = Callable[[Generator, Photos, Size], Canvas]


def salient(rng: Generator, photos: Photos, size: Size) -> Canvas:
    return _subjects_of(rng, _fitting(rng, photos.objects, size), size)


def long_object(rng: Generator, photos: Photos, size: Size) -> Canvas:
    return _subjects_of(rng, pick(rng, photos.long_objects), size)


def group(rng: Generator, photos: Photos, size: Size) -> Canvas:
    return _subjects_of(rng, _fitting(rng, photos.groups, size), size)


def people(rng: Generator, photos: Photos, size: Size) -> Canvas:
    among = photos.with_people if rng.random() < 0.75 else photos.people
    return _subjects_of(rng, _fitting(rng, among, size), size)


def filmed(rng: Generator, photos: Photos, size: Size) -> Canvas:
    return _subjects_of(rng, pick(rng, pick(rng, photos.videos)), size)


def passer_by(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """Someone or something in the background, as a mover would be pointed at."""
    photo = pick(rng, photos.with_passers_by)
    thing = max(
        (pick(rng, photo.passers_by) for _ in range(2)), key=lambda t: np.ptp(t.edges[1::2])
    )
    window = window_around(rng, thing.edges, size, rng.uniform(1.3, 2))
    others = [other for other in photo.objects + photo.passers_by if other is not thing]
    return photographed(rng, photo, [thing], others, window, size)


def holder(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """A part of a person, as it would be seen behind something in their hand."""
    photo = pick(rng, photos.with_people)
    edges = max(photo.objects, key=lambda thing: thing.kind == "person").edges
    centre = edges[:2] + (edges[2:] - edges[:2]) * rng.uniform((0, 0.2), (1, 0.9))
    half = np.array(size) * rng.uniform(0.25, 0.5)
    return photographed(
        rng, photo, [], photo.objects, np.concatenate((centre - half, centre + half)), size
    )


def portrait(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """A head and shoulders, often before another background."""
    if (chance := rng.random()) < 0.3:
        photo, (x, y, side) = pick(rng, photos.faces)
        height = side * log_uniform(rng, 1.3, 4.2)
        middle, top = x + side / 2, y + side / 2 - height * rng.normal(0.4, 0.07)
    else:
        photo = pick(rng, photos.with_people if chance < 0.82 else photos.people)
        person = max(photo.objects, key=lambda thing: thing.kind == "person")
        _, crown, _, feet = person.edges.astype(int)
        height = max((feet - crown) * log_uniform(rng, 0.18, 0.7), 70)
        middle = np.nonzero(person.mask[crown : crown + (feet - crown) // 8 + 1])[1].mean()
        top = crown - height * rng.uniform(0, 0.2)
    width = height * size[0] / size[1] * log_uniform(rng, 0.8, 1.15)
    left = middle - width * rng.normal(0.5, 0.08)
    window = np.array((left, top, left + width, top + height))
    canvas = photographed(rng, photo, photo.objects, [], window, size)
    if len(canvas.subjects) == 1:
        canvas.subjects[0].is_person = True
    if rng.random() < 0.45:
        _replace_background(rng, photos, canvas)
    return canvas


def sitters(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """Two or three portraits side by side: in a split screen, or shoulder to shoulder."""
    count, canvas = 2 + (size[0] > 1.3 * size[1] and rng.random() < 0.3), empty(rng, photos, size)
    is_split_screen = rng.random() < 0.3
    width = int(size[0] / count * (1 if is_split_screen else rng.uniform(1.1, 1.6)))
    for place in rng.permutation(count):
        height = size[1] if is_split_screen else int(size[1] * rng.uniform(0.75, 1))
        one = portrait(rng, photos, (width, height))
        shift = np.array((place * (size[0] - width) / (count - 1), size[1] - height)).round()
        matrix = np.column_stack((np.eye(2), shift))
        if is_split_screen:
            canvas.cover(cv2.warpAffine(cv2.cvtColor(one.image, cv2.COLOR_BGR2BGRA), matrix, size))
        for figure in one.subjects:
            alpha = canvas.cover(cv2.warpAffine(cv2.merge((one.image, figure.mask)), matrix, size))
            canvas.subjects.append(Figure(alpha, figure.edges + np.tile(shift, 2), True))
    return canvas


def pedestrians(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """People in a street, as a distant camera sees them. They hide each other."""
    count = pick(rng, (1, 1, 2, 2, 2, 3) if size[0] < size[1] else (2, 3, 3, 4, 4, 5, 6, 8))
    sprites = [walker(rng, photos) for _ in range(count)]
    canvas = _crowd(rng, photos, size, sprites, log_uniform(rng, 0.04, 0.7), 0.08)
    for figure in canvas.subjects:
        figure.is_person = True
    return canvas


def traffic(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """Vehicles on a road that runs into the distance."""
    canvas, (width, height) = empty(rng, photos, size), size
    far = np.array((rng.uniform(0.2, 0.8) * width, rng.uniform(-0.4, 0.25) * height))
    lanes, spread = int(rng.integers(3, 9)), rng.uniform(0.5, 1.8) * width
    ends = np.column_stack(
        (width / 2 + np.linspace(-spread, spread, lanes + 1), [height] * (lanes + 1))
    )
    grey = rng.uniform(35, 150) * rng.normal(1, 0.03, 3)
    cv2.fillConvexPoly(
        canvas.image, np.array((far, ends[0], ends[-1]), int), grey.tolist(), cv2.LINE_AA
    )
    for end in ends.astype(int).tolist():
        paint, thickness = (grey + rng.uniform(-30, 90)).tolist(), pick(rng, (1, 1, 1, 3))
        cv2.line(canvas.image, far.astype(int).tolist(), end, paint, thickness, cv2.LINE_AA)
    for nearness in np.sort(rng.uniform(0.2, 1, rng.integers(3, 16))):
        sprite, lane = sprite_of(*pick(rng, photos.vehicles)), rng.integers(lanes)
        x, foot = far + nearness * (ends[lane : lane + 2].mean(axis=0) - far)
        across = min(2 * spread / lanes, 0.35 * width) * nearness * rng.uniform(0.55, 0.9)
        down = across * np.clip(len(sprite) / sprite.shape[1] * rng.uniform(1, 1.6), 0.5, 1.3)
        edges = np.array((x - across / 2, foot - down, x + across / 2, foot))
        canvas.subjects.append(canvas.paste(rng, sprite, edges))
        canvas.subjects[-1].is_person = False
    return canvas


def cluster(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """Cut-outs that meet: the same one several times, or different ones."""
    count = pick(rng, (1, 2, 2, 2, 3, 4))
    if rng.random() < 0.25:  # traffic
        sprites = [sprite_of(*pick(rng, photos.vehicles)) for _ in range(count)]
        return _crowd(rng, photos, size, sprites, 0.6, 0.2)
    sprites = [cutout(rng, photos) for _ in range(1 if rng.random() < 0.35 else count)]
    return _crowd(rng, photos, size, (sprites * count)[:count], rng.uniform(0, 0.5), 0.2)


def drawn(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """Plain shapes and clear containers."""
    canvas = Canvas(drawing.plain_scene(rng, size)) if rng.random() < 0.7 else None
    canvas = canvas or empty(rng, photos, size)
    around, is_clear = canvas.image.mean(axis=(0, 1)), rng.random() < 0.25
    samples = [
        drawing.container(rng) if is_clear else (shape := drawing.shape(rng, around), shape.mask)
        for _ in range(pick(rng, (1, 1, 1, 2, 2, 3)))
    ]
    sprites = [stills.tight_bgra(sample) for sample, _ in samples]
    before = canvas.image.copy()
    for sprite, edges in _arranged(rng, sprites, size, 0.4, 0.2):
        canvas.subjects.append(canvas.paste(rng, sprite, edges))
        canvas.subjects[-1].is_person = False
    if is_clear:
        canvas.image = cv2.addWeighted(
            canvas.image, (k := rng.uniform(0.35, 0.9)), before, 1 - k, 0
        )
    return canvas


def avatar(rng: Generator, photos: Photos, size: Size) -> Canvas:
    canvas = Canvas(drawing.plain_scene(rng, size)) if rng.random() < 0.5 else None
    canvas = canvas or empty(rng, photos, size)
    side = rng.uniform(0.04, 0.2)
    edges = np.array((side, rng.uniform(0.05, 0.2), 1 - side, 1.01)) * np.tile(size, 2)
    canvas.subjects.append(canvas.paste(rng, stills.tight_bgra(drawing.bust(rng)), edges))
    canvas.subjects[0].is_person = True
    return canvas


def camouflaged(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """A piece of the scene itself, which only its motion would give away."""
    canvas = empty(rng, photos, size) if rng.random() < 0.5 else Canvas(drawing.texture(rng, size))
    mask = drawing.shape(rng).mask
    piece = cv2.resize(canvas.image[::-1, ::-1], mask.shape)
    ((sprite, edges),) = _arranged(rng, [stills.tight_bgra(Sample(piece, mask))], size, 0, 0)
    canvas.subjects.append(canvas.paste(rng, sprite, edges))
    return canvas


def scene_only(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """No object, though the map will say that there is one."""
    if rng.random() < 0.5:
        return empty(rng, photos, size)
    room = pick(rng, photos.rooms)
    whole = np.array((0, 0, *room.image.shape[1::-1]), float)
    canvas = photographed(rng, room, [], [], window_around(rng, whole, size, 0.9), size)
    if rng.random() < 0.3:  # seen through a door, a shop window or a lens's rim
        frame = empty(rng, photos, size).image
        opening = np.full(size[::-1], 255, np.uint8)
        corner, far = (rng.uniform(0.03, 0.25, 2) * size).astype(int), np.array(size)
        if rng.random() < 0.6:
            cv2.rectangle(opening, corner.tolist(), (far - corner).tolist(), (0,), -1)
        else:
            cv2.ellipse(
                opening, ((far / 2).tolist(), (far * rng.uniform(0.8, 1.2)).tolist(), 0), (0,), -1
            )
        blend(canvas.image, cv2.convertScaleAbs(frame, alpha=rng.random() ** 2), opening)
    return canvas


def walker(rng: Generator, photos: Photos) -> np.ndarray:
    sprite = sprite_of(*pick(rng, photos.walkers))
    if rng.random() < 0.5:  # people in the street dress darker than those who pose
        sprite = cv2.multiply(sprite, (*[rng.uniform(0.25, 0.9)] * 3, 1))
    return sprite


def cutout(rng: Generator, photos: Photos) -> np.ndarray:
    return walker(rng, photos) if rng.random() < 0.15 else sprite_of(*pick(rng, photos.cutouts))


def obstruct(rng: Generator, photos: Photos, canvas: Canvas) -> None:
    """Put posts, a sign or a low wall in front."""
    size, alpha = canvas.size, np.zeros(canvas.size[::-1], np.uint8)
    if (kind := rng.random()) < 0.75:
        thickness = max(1, int(size[0] * log_uniform(rng, 0.025, 0.18)))
        for x in rng.integers(size[0], size=pick(rng, (1, 1, 1, 2, 3))).tolist():
            ends = (x, 0), (x + int(rng.normal(0, 5)), size[1])
            cv2.line(alpha, *ends, (255,), thickness, cv2.LINE_AA)
    if kind > 0.55:
        corner, sides = rng.uniform(-0.1, 0.8, 2) * size, rng.uniform(0.15, 0.5, 2) * size
        cv2.rectangle(alpha, np.array((*corner, *sides), int).tolist(), (255,), -1)
    fill = drawing.texture(rng, size) if rng.random() < 0.5 else empty(rng, photos, size).image
    canvas.cover(cv2.merge((fill, alpha)))


def develop(rng: Generator, canvas: Canvas, is_far: bool) -> None:
    """Add the flaws of a camera. A far object has few pixels, and they are enlarged."""
    image, size = canvas.image, canvas.size
    if rng.random() < 0.05:
        image = cv2.multiply(image, lamp_gain(rng, size), dtype=cv2.CV_8U)
    image = recolour(rng, image) if rng.random() < 0.7 else image
    if rng.random() < 0.06:  # motion blur
        image = cv2.blur(image, (pick(rng, (3, 5, 7)), pick(rng, (1, 1, 3))))
    if is_far:
        scale = rng.uniform(0.45, 1)
        small = cv2.resize(cv2.GaussianBlur(image, (3, 3), 0.3 / scale), None, fx=scale, fy=scale)
        small = compress(add_noise(rng, small, rng.uniform(0, 3)), int(rng.integers(45, 95)))
        canvas.image = cv2.resize(small, size)
    else:
        canvas.image = degrade(rng, image)
    if rng.random() < 0.02:
        shown = Sample(canvas.image, np.full(size[::-1], 255, np.uint8))
        Caption.random(rng, size).draw(shown)
        for figure in canvas.subjects + canvas.others:
            figure.mask &= shown.mask


def hull(things: list[Thing]) -> np.ndarray:
    return _hull(np.array([thing.edges for thing in things]))


def _hull(edges: np.ndarray) -> np.ndarray:
    return np.concatenate((edges[:, :2].min(axis=0), edges[:, 2:].max(axis=0)))


def _fitting(rng: Generator, among: list[Photo], size: Size) -> Photo:
    """Of two photos, the one whose objects have more nearly the shape of `size`."""
    return min((pick(rng, among) for _ in range(2)), key=lambda p: _mismatch(hull(p.objects), size))


def _subjects_of(rng: Generator, photo: Photo, size: Size) -> Canvas:
    subjects = photo.objects if rng.random() < 0.75 else [pick(rng, photo.objects)]
    others = [thing for thing in photo.objects + photo.passers_by if thing not in subjects]
    margin = rng.uniform(1.15, 1.6) if rng.random() < 0.85 else log_uniform(rng, 0.7, 3)
    window = window_around(rng, hull(subjects), size, margin)
    return photographed(rng, photo, subjects, others, window, size)


def empty(rng: Generator, photos: Photos, size: Size) -> Canvas:
    """A part of a street, a room or a landscape with no object in it."""
    if (chance := rng.random()) < 0.12:
        return Canvas(drawing.plain_scene(rng, size))
    while True:
        among = photos.rooms if chance < 0.3 else photos.objects
        photo = pick(rng, pick(rng, photos.videos) if chance > 0.7 else among)
        full = np.array(photo.image.shape[1::-1])
        sides = np.minimum(np.array(size) * log_uniform(rng, 0.5, 1.6), full)
        corner = rng.random(2) * (full - sides)
        window = np.concatenate((corner, corner + sides))
        boxes = (thing.edges for thing in photo.objects + photo.passers_by)
        if all((box[:2] > window[2:]).any() or (box[2:] < window[:2]).any() for box in boxes):
            return photographed(rng, photo._replace(is_labelled=True), [], [], window, size)


def _replace_background(rng: Generator, photos: Photos, canvas: Canvas) -> None:
    scene = stills.background(rng, photos.data, canvas.size)
    if rng.random() < 0.35:
        scene = stills.photograph(rng, photos.data, canvas.size).image
    if rng.random() < 0.6:  # as soft as an enlarged face, so that sharpness is no cue
        scene = cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.5, 1.5))
    if rng.random() < 0.2:  # lit from one side in a dark room
        light = np.minimum(lamp_gain(rng, canvas.size) - 0.9, 1) * np.float32(0.8)
        canvas.image = cv2.multiply(canvas.image, light + np.float32(0.15), dtype=cv2.CV_8U)
        scene = cv2.convertScaleAbs(scene, alpha=rng.uniform(0.03, 0.3))
    alpha = cv2.GaussianBlur(np.max([f.mask for f in canvas.subjects], axis=0), (3, 3), 0.6)
    blend(scene, canvas.image, alpha)
    canvas.image = scene


def _crowd(
    rng: Generator, photos: Photos, size: Size, sprites: list[np.ndarray], depth: float, vary: float
) -> Canvas:
    canvas = empty(rng, photos, size)
    placed = _arranged(rng, sprites, size, depth, vary)
    if rng.random() < 0.35:
        shadows, reach = np.zeros(size[::-1], np.uint8), rng.normal(0, 0.35)
        for _, (left, top, right, bottom) in placed:
            axes = right - left + abs(reach) * (bottom - top), 0.12 * (bottom - top)
            centre = (left + right + reach * (bottom - top)) / 2, bottom - 0.03 * (bottom - top)
            cv2.ellipse(shadows, (centre, axes, 0), (rng.uniform(40, 160),), -1)
        blend(canvas.image, np.zeros_like(canvas.image), cv2.blur(shadows, (5, 3)))
    for sprite, edges in placed:
        canvas.subjects.append(canvas.paste(rng, sprite, edges))
    if rng.random() < 0.25:
        obstruct(rng, photos, canvas)
    return canvas


def _arranged(
    rng: Generator, sprites: list[np.ndarray], size: Size, depth: float, vary: float
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The sprites with their edges, from back to front. Each stands against an earlier one.

    Their feet differ by about `depth` of their height, and their sizes by about `vary`.
    """
    layouts = (_layout(rng, sprites, depth, vary) for _ in range(2))
    boxes = min(layouts, key=lambda boxes: _mismatch(_hull(np.array(boxes)), size))
    margin = rng.uniform(1.1, 1.55) if rng.random() < 0.85 else rng.uniform(0.8, 2.3)
    window = window_around(rng, _hull(np.array(boxes)), size, margin)
    scale, corner = np.tile(size / (window[2:] - window[:2]), 2), np.tile(window[:2], 2)
    order = np.argsort([box[3] for box in boxes])
    return [(sprites[index], (boxes[index] - corner) * scale) for index in order]


def _layout(
    rng: Generator, sprites: list[np.ndarray], depth: float, vary: float
) -> list[np.ndarray]:
    boxes: list[np.ndarray] = []
    for sprite in sprites:
        aspect = sprite.shape[1] / len(sprite) * log_uniform(rng, 0.85, 1.25)
        height = np.exp(rng.normal(0, vary)) / max(aspect, 1) ** 0.5
        width, x, foot = height * aspect, 0.0, 0.0
        if boxes:
            left, _, right, bottom = pick(rng, boxes)
            apart = (right - left + width) / 2 * rng.uniform(max(0.1 + 2 * vary - depth, 0), 1.25)
            x, foot = (left + right) / 2 + apart * pick(rng, (-1, 1)), bottom + rng.normal(0, depth)
        boxes.append(np.array((x - width / 2, foot - height, x + width / 2, foot)))
    return boxes


def _mismatch(edges: np.ndarray, size: Size) -> float:
    left, top, right, bottom = edges
    return float(abs(np.log((right - left) / (bottom - top) * size[1] / size[0])))
