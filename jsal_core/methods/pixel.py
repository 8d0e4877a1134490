"""JSAL-pixel: colour distance to random pixels near the corners (Lie, 2018, section 4.2)."""

import numpy as np
from numpy.typing import NDArray

from ..imaging.arrays import Floats, Picture, Size, size_of
from ..imaging.colour import to_lab
from ..imaging.resizing import limited, scaled, shrunk
from ..imaging.smoother import Smoother
from ..runtime.kernels import kernel
from ..settings import Settings
from .stages import SAMPLED_INPUT, Stages, record

u32 = np.uint32


def pixel_guide(picture: Picture, settings: Settings) -> Picture:
    """The picture, at most `max_side` long."""
    size = size_of(picture)
    return shrunk(picture, limited(size, settings.max_side or max(size)))


def pixel_estimate(guide: Picture, settings: Settings, stages: Stages | None = None) -> Floats:
    """The colour distance, joint-upsampled to the guide's size and not yet normalized."""
    small = shrunk(guide, scaled(size_of(guide), settings.downscale))
    estimate = Smoother(guide).upsample(colour_distance(small, settings, stages))
    record(stages, "Upsampled", estimate)
    return estimate


def colour_distance(small: Picture, settings: Settings, stages: Stages | None = None) -> Floats:
    """Each pixel's mean CIELAB distance to its own `samples` random pixels of the corners."""
    lab = to_lab(small)
    rows, columns = sample_zone(size_of(small), settings.boundary)
    zone = lab.take(rows, axis=1).take(columns, axis=2)
    distance = np.zeros(small.shape[:2], np.float32)
    _mean_distances(
        lab.reshape(3, -1), zone.reshape(3, -1), settings.samples, settings.seed, distance.ravel()
    )
    record(stages, SAMPLED_INPUT, small)
    record(stages, "Colour distance", distance)
    return distance


def sample_zone(size: Size, boundary: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and the columns that samples are drawn from."""

    def margins(length: int) -> NDArray[np.intp]:
        depth = max(1, round(boundary * length))
        return np.concatenate((np.arange(depth), np.arange(length - depth, length)))

    return margins(size[1]), margins(size[0])


def sample_positions(size: Size, x: int, y: int, settings: Settings) -> list[tuple[int, int]]:
    """The (x, y) that pixel (x, y) of a shrunk input of `size` is compared with."""
    rows, columns = sample_zone(size, settings.boundary)
    drawn = np.empty(1, u32)
    positions = []
    for sample in range(settings.samples):
        _draw(y * size[0] + x, sample, settings.seed, rows.size * columns.size, drawn)
        row, column = divmod(int(drawn[0]), columns.size)
        positions.append((int(columns[column]), int(rows[row])))
    return positions


@kernel
def _scramble(bits: np.uint32) -> np.uint32:
    """The final mix of MurmurHash3."""
    bits = u32(u32(bits ^ (bits >> u32(16))) * u32(0x85EBCA6B))
    bits = u32(u32(bits ^ (bits >> u32(13))) * u32(0xC2B2AE35))
    return u32(bits ^ (bits >> u32(16)))


@kernel
def _draw(first_pixel: int, sample: int, seed: int, choices: int, drawn: NDArray[u32]) -> None:
    """One random index for each of a run of pixels.

    Hashed rather than stored, so that it is the same on every frame and takes no memory.
    """
    stream = u32(_scramble(u32(_scramble(u32(seed + 1)) + u32(sample))) + u32(first_pixel))
    for i in range(drawn.size):
        bits = np.uint64(_scramble(u32(stream + u32(i))))
        drawn[i] = (bits * np.uint64(u32(choices))) >> np.uint64(32)


@kernel
def _mean_distances(lab: Floats, zone: Floats, samples: int, seed: int, distance: Floats) -> None:
    run = 512  # short enough to stay in the fastest cache
    drawn = np.empty(run, u32)
    other = np.empty((3, run), np.float32)
    weight = np.float32(1 / samples)
    for start in range(0, distance.size, run):
        total = distance[start : start + run]
        light, green_red, blue_yellow = lab[0, start:], lab[1, start:], lab[2, start:]
        for sample in range(samples):
            _draw(start, sample, seed, zone.shape[1], drawn)
            for i in range(total.size):
                at = drawn[i]
                other[0, i], other[1, i], other[2, i] = zone[0, at], zone[1, at], zone[2, at]
            for i in range(total.size):
                dl = light[i] - other[0, i]
                da = green_red[i] - other[1, i]
                db = blue_yellow[i] - other[2, i]
                total[i] += weight * np.sqrt(dl * dl + da * da + db * db)
