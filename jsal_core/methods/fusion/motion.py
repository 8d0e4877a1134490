"""The motion network's inputs, and what is remembered from one key frame to the next.

Training runs this same code, so the network sees the same inputs there as here.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Floats, Mask, Picture, size_of
from .appearance import Appearance
from .camera_motion import camera_flow
from .flow import Flow, photometric_error
from .grid import MAX_LOG_ODDS, clipped, sigmoid, sparse_median, warp

f32 = np.float32

PLANES = (
    "appearance", "movers by flow", "movers by camera", "objects by camera",
    "residual x", "residual y", "mean residual x", "mean residual y",
    "following", "mean following", "evidence", "error if still", "error if moving", "mean error",
    "texture", "camera speed", "appearance is warped",
    "background known", "background distance", "background contrast", "blue", "green", "red",
)  # fmt: skip

SCENERY_TIME = 120.0  # seconds; a mover that has been wholly still for so long is one no more
_EXPLAINED, _SOLID_CHANGE, _SOLID_DISTANCE = 0.06, 0.3, 1.4
_LEAST_TEXTURE = 0.25  # of that cue, which is a gradient of 2 grey levels
_SPECK = 100  # cells
_LEAST_ACTIVE = 0.01  # of a mover's cells, that must show its motion

# Weights of the newest key frame in running means.
_MEAN_RATE = 0.3
_OBJECT_RATE = 0.5
_BACKGROUND_RATE = 0.15
_QUANTIZATION = 0.5  # grey levels of error that even a perfect match leaves
_NOISE_SPANS, _LEAST_CHANGE = 2, 1.5  # a change is this many times the noise, plus these levels


class Motion(NamedTuple):
    """What two frames show about motion. Maps are on the grid, and vectors are in cells."""

    flow: Floats
    camera: Floats  # the part of `flow` that the camera causes
    gain: float  # the change of exposure
    cues: Floats  # residual flow (two), evidence, errors if still and if moving, texture, following
    has_changed: Mask  # by clearly more than noise and the camera explain

    @property
    def camera_speed(self) -> float:
        return float(np.abs(self.camera[:, ::8, ::8]).mean())


class Memory(NamedTuple):
    """What the key frames so far have shown. Its arrays are never written to."""

    maps: Floats  # (height, width, 2): log-odds of an object, and of one that has moved
    means: Floats  # (height, width, 4): residual flow (two), photometric error, following
    # (height, width, 4): running sums of BGR where no mover was, and of their weights.
    background: Floats
    explained: Floats  # a running mean of how much better the flow fits than standing still
    idle: Floats  # seconds since each cell last changed

    @classmethod
    def first(cls, appearance: Floats, colours: Picture) -> Memory:
        maps = cv2.merge((appearance, np.full_like(appearance, -MAX_LOG_ODDS)))
        zeros = np.zeros((*appearance.shape, 4), f32)
        return cls(
            maps, zeros, _learnt(zeros, colours, maps[..., 1]), *[np.zeros_like(appearance)] * 2
        )


def measure_motion(before: Picture, after: Picture, flow: Flow, appearance: Floats) -> Motion:
    """Split the `flow` between two grey frames into the camera's part and the residual."""
    camera = camera_flow(flow, appearance)
    if_still = photometric_error(before, after, camera, flow.gain)
    if camera.any():
        # Traffic on a plain road can pull the fit along with it, though the camera is fixed.
        if_fixed = photometric_error(before, after, np.zeros_like(camera), flow.gain)
        weights = 1.03 - sigmoid(appearance)
        if np.vdot(weights, np.sqrt(if_fixed) - np.sqrt(if_still)) <= 0:
            camera, if_still = np.zeros_like(camera), if_fixed
    residual = flow.vectors - camera
    # Not cv2.magnitude, whose last bit depends on where the arrays lie in memory.
    speed = np.sqrt(np.square(residual).sum(axis=0))
    if_moving = photometric_error(before, after, flow.vectors, flow.gain)
    # Resampling leaves errors in proportion to the texture, even with the right motion.
    noise = 0.05 * flow.texture + (sparse_median(if_still) + _QUANTIZATION)
    # On a flat wall the flow is large and wrong, and explains no more than the camera does.
    support = np.maximum(if_still - if_moving, 0) / (if_still + if_moving + noise)
    contrast = np.square(flow.texture / noise)
    support *= contrast / (contrast + 1)
    cues = np.empty((7, *speed.shape), f32)
    cues[:2] = residual / np.sqrt(speed + 0.1)
    cues[2] = np.sqrt(speed * support)
    cues[3], cues[4] = (error / (error + 4 * noise) for error in (if_still, if_moving))
    cues[5] = flow.texture / (flow.texture + 6)
    # 1 on an object that the camera follows; negative on near scenery, which passes faster.
    along = (residual * camera).sum(axis=0) / (np.square(camera).sum(axis=0) + 0.1)
    cues[6] = np.clip(-along, -1.5, 1.5)
    has_changed = cv2.blur(if_still - _NOISE_SPANS * noise, (2, 2)) > _LEAST_CHANGE
    return Motion(flow.vectors, camera, sparse_median(flow.gain), cues, has_changed)


class Update:
    """One key frame's change to the memory. Run the network on `planes`, then call `finish`."""

    def __init__(
        self, memory: Memory, motion: Motion, seen: Appearance, colours: Picture, elapsed: float
    ) -> None:
        self._colours, appearance = colours, seen.log_odds
        is_busy = cv2.blur(motion.has_changed.view(np.uint8), (3, 3)) > 0  # more than a speck
        self._idle = np.where(is_busy, f32(0), memory.idle + f32(elapsed))
        last_objects, last_movers = cv2.split(warp(memory.maps, motion.flow))
        self._were_movers = last_movers > 0
        self._explained = cv2.addWeighted(
            warp(memory.explained, motion.flow),
            1 - _MEAN_RATE,
            # On a flat surface, flow can explain the soft edge of a passing shadow too.
            (motion.cues[3] - motion.cues[4]) * (motion.cues[5] > _LEAST_TEXTURE),
            _MEAN_RATE,
            0,
        )
        fixed, background = memory.maps, memory.background
        if motion.camera.any():
            fixed = warp(fixed, motion.camera)
            background = warp(background, motion.camera, cv2.BORDER_CONSTANT)
        self._background = cv2.multiply(background, (motion.gain,) * 3 + (1,))
        newest = cv2.merge((motion.cues[0], motion.cues[1], motion.cues[4], motion.cues[6]))
        self._means = cv2.addWeighted(
            warp(memory.means, motion.flow), 1 - _MEAN_RATE, newest, _MEAN_RATE, 0
        )
        # Where the flow does not explain the pixels, the last map belongs to something else.
        rate = np.minimum(_OBJECT_RATE + cv2.blur(motion.cues[4], (5, 5)), 1)
        self._objects = last_objects + rate * (appearance - last_objects)

        *sums, weight = cv2.split(self._background)
        levels = cv2.split(colours.astype(f32))
        known = weight / (weight + 0.1)
        blue, green, red = (
            now - total / (weight + 1e-6) for now, total in zip(levels, sums, strict=True)
        )
        distance, contrast = np.abs(blue) + np.abs(green) + np.abs(red), blue + green + red
        speed = motion.camera_speed
        self.planes = np.array(
            (
                *(m * f32(1 / 3) for m in (appearance, last_movers, fixed[..., 1], fixed[..., 0])),
                *motion.cues[:2],
                self._means[..., 0],
                self._means[..., 1],
                2 * motion.cues[6],
                2 * self._means[..., 3],
                *(3 * motion.cues[2:5]),
                3 * self._means[..., 2],
                2 * motion.cues[5],
                np.full_like(weight, 2 * speed / (speed + 0.3)),
                np.full_like(weight, seen.is_warped),
                known,
                3 * known * distance / (distance + 60),
                2 * known * contrast / (np.abs(contrast) + 60),
                *(level * f32(1 / 64) - 2 for level in levels),
            )
        )

    def finish(self, movers: Floats) -> Memory:
        """The next memory, given the network's log-odds of "an object that has moved"."""
        count, labels = cv2.connectedComponents((movers > 0).view(np.uint8))
        labels, background = labels.astype(np.intp), self._background
        areas, active, known, conspicuous = (
            np.bincount(labels[cells], minlength=count)
            for cells in (
                movers > 0,
                self._idle < SCENERY_TIME,
                self._were_movers,
                self._objects > -2,
            )
        )
        # Rain or light can make the network take a speck or a conspicuous object for a new mover.
        is_suspect = (conspicuous > 0) | (areas < _SPECK)
        is_false, is_scenery = (
            is_suspect & (known == 0) & (areas > 0),
            active < _LEAST_ACTIVE * areas,
        )
        if is_false.any():
            is_false &= (
                np.bincount(labels[self._has_proof()], minlength=count) <= _LEAST_ACTIVE * areas
            )
            movers = np.where(is_false[labels], f32(-1), movers)
        if is_scenery.any():
            settled = cv2.dilate(is_scenery[labels].view(np.uint8), np.ones((5, 5), np.uint8)) > 0
            movers = np.where(settled, f32(-MAX_LOG_ODDS), movers)
            background = background * ~settled[..., None]  # so that it is learnt at once
        maps = cv2.merge((self._objects, movers := clipped(movers)))
        return Memory(
            maps,
            self._means,
            _learnt(background, self._colours, movers),
            self._explained,
            self._idle,
        )

    def _has_proof(self) -> Mask:
        """Where something has kept moving, or where a solid thing now hides the background."""
        sums, weight = self._background[..., :3], self._background[..., 3:]
        change = np.log((self._colours + f32(8)) / (sums / (weight + f32(1e-6)) + 8))
        # Light changes smoothly over the picture, and rain is thin.
        local = cv2.medianBlur(np.abs(change - cv2.blur(change, (15, 15))).mean(axis=2), 5)
        distance = cv2.medianBlur(self.planes[PLANES.index("background distance")], 5)
        is_solid = (local > _SOLID_CHANGE) & (distance > _SOLID_DISTANCE)
        return is_solid | (cv2.blur(self._explained, (3, 3)) > _EXPLAINED)


def _learnt(background: Floats, colours: Picture, movers: Floats) -> Floats:
    """The background model with this frame averaged in, wherever no mover is near."""
    clear = sigmoid(-2 * cv2.dilate(movers, np.ones((3, 3), np.uint8)) - 2)
    rate = cv2.merge([f32(_BACKGROUND_RATE) * clear * (clear > 0.01)] * 4)
    newest = cv2.merge((colours.astype(f32), np.ones(size_of(colours)[::-1], f32)))
    return background + rate * (newest - background)
