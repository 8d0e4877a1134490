"""Cut-outs that stand, travel, stop, deform and gesture in a composed video."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from . import drawing, stills
from .augmentation import Size, log_uniform, pick, recolour
from .data import Data, Sample


@dataclass
class Actor:
    """A BGRA sprite, and its place in each frame. Places are in the background's coordinates."""

    sprites: list[np.ndarray]  # one, or the successive frames of a filmed object
    centres: np.ndarray  # (frames, 2)
    scales: np.ndarray
    angles: np.ndarray
    poses: np.ndarray  # rises while the actor moves; selects the sprite and drives `bends`
    bends: np.ndarray | None = None  # (2, height, width, 2): two displacement fields, in pixels
    has_moved: bool = False  # before the first frame
    casts_shadow: bool = False

    def moves_at(self, frame: int) -> bool:
        return frame > 0 and self.poses[frame] != self.poses[frame - 1]

    def layer(self, frame: int, camera: np.ndarray, size: Size) -> np.ndarray:
        """BGRA at `size`. `camera` is the 2×3 matrix from the background to the picture."""
        pose, last = self.poses[frame], len(self.sprites) - 1
        sprite = self.sprites[abs((int(pose) + last) % (2 * last) - last) if last else 0]
        if self.bends is not None:
            grid = np.indices(sprite.shape[:2], np.float32)[::-1].transpose(1, 2, 0)
            shift = np.float32(np.sin(0.9 * pose)) * self.bends[0]
            shift += np.float32(np.sin(0.55 * pose)) * self.bends[1]
            sprite = cv2.remap(sprite, grid + shift, None, cv2.INTER_LINEAR)
        middle = (sprite.shape[1] - 1) / 2, (sprite.shape[0] - 1) / 2
        matrix = cv2.getRotationMatrix2D(middle, self.angles[frame], self.scales[frame])
        matrix[:, 2] += self.centres[frame] - middle
        return cv2.warpAffine(sprite, camera @ np.vstack((matrix, (0, 0, 1))), size)


def standing(sprite: np.ndarray, centre: np.ndarray, frames: int) -> Actor:
    zeros = np.zeros(frames)
    return Actor([sprite], np.tile(centre, (frames, 1)), zeros + 1, zeros, zeros)


def activity(rng: Generator, frames: int) -> np.ndarray:
    """For each frame, 1 if the actor moves into it. Many start late, pause or stop for good."""
    active = np.ones(frames)
    if rng.random() < 0.25:
        active[: rng.integers(2, frames // 2)] = 0
    if rng.random() < 0.45:
        start = rng.integers(3, frames - 2)
        active[start : frames if rng.random() < 0.6 else start + rng.integers(1, 8)] = 0
    active[0] = 0
    return active


def traveller(rng: Generator, sprites: list[np.ndarray], size: Size, frames: int) -> Actor:
    """An object that crosses the scene, often from outside it."""
    active, side = activity(rng, frames), max(sprites[0].shape[:2])
    speed, heading = log_uniform(rng, 0.45, 20), rng.normal(pick(rng, (0, np.pi)), 0.3)
    heading = rng.uniform(0, 2 * np.pi) if rng.random() < 0.35 else heading
    headings = heading + np.cumsum(rng.normal(0, rng.uniform(0, 0.25), frames))
    steps = speed * active[:, None] * np.column_stack((np.cos(headings), np.sin(headings)))
    path, poses = np.cumsum(steps, axis=0), np.cumsum(active)
    # It is in view at one frame, and so may enter before that or leave after.
    centres = path - path[rng.integers(frames)] + rng.uniform(0.08, 0.92, 2) * size
    scales = np.exp(poses * rng.normal(0, 0.015))
    angles = poses * rng.normal(0, 1.5) * (rng.random() < 0.3)
    actor = Actor(sprites, centres, scales, angles, poses * rng.uniform(1, 3) ** (len(sprites) > 1))
    if len(sprites) == 1 and rng.random() < 0.7:
        shape = sprites[0].shape[1::-1]
        fields = [drawing.smooth_noise(rng, shape, side / rng.uniform(2, 5), 2) for _ in range(2)]
        actor.bends = np.array(fields) * np.float32(side * rng.uniform(0.005, 0.035))
    actor.casts_shadow = rng.random() < 0.4
    return actor


def gesturing(rng: Generator, sprite: np.ndarray, centre: np.ndarray, frames: int) -> Actor:
    """An object that stays where it is while a part of it moves. It often sways a little too."""
    actor = standing(sprite, centre, frames)
    actor.poses = np.cumsum(activity(rng, frames))
    rows, columns = np.nonzero(sprite[..., 3] > 127)
    y, x = np.indices(sprite.shape[:2], np.float32)
    actor.bends = np.zeros((2, *x.shape, 2), np.float32)
    for bend in actor.bends if rows.size else ():
        at, reach = rng.integers(rows.size), rows.size**0.5 * rng.uniform(0.12, 0.35)
        bump = np.exp(-((x - columns[at]) ** 2 + (y - rows[at]) ** 2) / reach**2)
        bend += bump[..., None] * reach * rng.uniform(0.12, 0.45, 2) * rng.choice((-1, 1), 2)
    if rng.random() < 0.6:
        sway = np.sin(actor.poses[:, None] * rng.uniform(0.1, 0.6, 2)) * rng.normal(0, (2, 0.5))
        actor.centres = actor.centres + sway
    return actor


def hand_of(rng: Generator, sitter: Actor, size: Size) -> Actor:
    """A forearm that rises in front of a sitter, or beside them, whenever they move."""
    length = int(size[1] * rng.uniform(0.4, 0.8))
    width = int(length * rng.uniform(0.12, 0.22)) + 2
    skin = np.array((0.6, 0.75, 1)) * rng.uniform(90, 240)
    sprite = np.dstack(
        (drawing.texture(rng, (width, length), skin), np.zeros((length, width), "u1"))
    )
    alpha = np.zeros((length, width), np.uint8)
    cv2.ellipse(alpha, ((width / 2, length / 6), (width - 1.0, length / 3), 0), (255,), -1)
    alpha[length // 4 :, width // 6 : -width // 6] = 255
    sprite[..., 3] = alpha
    if rng.random() < 0.6:
        sprite[length // 3 :, :, :3] = sitter.sprites[0][-3, size[0] // 2, :3]  # a sleeve
    poses = sitter.poses
    lift = np.minimum(poses * rng.uniform(0.1, 0.4), 1) * length * rng.uniform(0.6, 0.9)
    across = size[0] * (rng.normal(0.5, 0.1) + 0.08 * rng.random() * np.sin(poses * 0.6))
    centres = np.column_stack((across, size[1] + length / 2 - lift))
    angles = rng.normal(0, 12) + rng.normal(0, 15) * np.sin(poses * 0.8)
    return Actor([sprite], centres, sitter.scales, angles, poses)


def posts(rng: Generator, data: Data, size: Size) -> np.ndarray:
    """A BGRA row of poles, trunks or railings, wider than the picture."""
    wide = 2 * size[0], size[1] + 20
    alpha, width = np.zeros(wide[::-1], np.uint8), int(log_uniform(rng, 2, 18))
    for x in rng.integers(wide[0], size=rng.integers(2, 10)):
        top = int(wide[1] * max(rng.uniform(-0.6, 0.6), 0))
        cv2.line(alpha, (x, top), (x + int(rng.normal(0, 4)), wide[1]), (255,), width, cv2.LINE_AA)
    return np.dstack((stills.background(rng, data, wide), alpha))


def random_sprites(
    rng: Generator, data: Data, videos: list[list[Sample]], scene: np.ndarray, side: float
) -> list[np.ndarray]:
    """A cut-out whose longer side is `side` pixels: a still, or the frames of a filmed object."""
    kind = rng.random()
    if kind < 0.15:
        video = pick(rng, videos)
        start = rng.integers(len(video) - 20)
        samples = [sample for sample in video[start : start + 20] if sample.mask.any()]
    elif kind < 0.42:
        samples = [pick(rng, data.people)]
    elif kind < 0.74:
        samples = [pick(rng, data.cutouts)]
    else:
        samples = [drawing.shape(rng)]
    if not samples or kind > 0.88:  # camouflaged: a piece of the scene itself
        mask = drawing.shape(rng).mask
        side, piece = (
            min(side, len(scene) / 2),
            scene[::-1, ::-1][: len(scene) // 2, : len(scene) // 2],
        )
        samples = [Sample(cv2.resize(piece, mask.shape), mask)]
    sprites = [stills.tight_bgra(sample) for sample in samples]
    scale, flip, seed = side / max(sprites[0].shape[:2]), pick(rng, (1, -1)), rng.integers(2**31)
    fade = rng.uniform(0.3, 0.7) if rng.random() < 0.3 else 0  # far, or in haze
    for index, sprite in enumerate(sprites):
        shape = [max(2, round(n * scale)) for n in sprite.shape[1::-1]]
        sprite = cv2.resize(sprite[:, ::flip], shape, interpolation=cv2.INTER_AREA)
        if kind <= 0.88:
            colours = recolour(np.random.default_rng(seed), sprite[..., :3].copy())
            sprite[..., :3] = (1 - fade) * colours + fade * scene[::8, ::8].mean(axis=(0, 1))
        margin = 2 + int(side / 12)  # room to bend
        sprite = cv2.copyMakeBorder(sprite, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
        sprite[:margin, :, 3] = sprite[-margin:, :, 3] = 0
        sprite[:, :margin, 3] = sprite[:, -margin:, 3] = 0
        sprites[index] = sprite
    return sprites
