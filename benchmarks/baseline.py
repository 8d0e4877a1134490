"""JSAL-pixel and JSAL-patch written plainly in NumPy and OpenCV: what our speed is set against.

Both take a BGR picture and return a uint8 map of its size, at the default settings.
"""

import cv2
import numpy as np


def pixel(picture, samples=10, downscale=0.2, boundary=0.2, max_side=640):
    guide = area_scaled(picture, min(1, max_side / max(picture.shape[:2])))
    lab = cv2.cvtColor(area_scaled(guide, downscale) / np.float32(255), cv2.COLOR_BGR2Lab)
    rng = np.random.default_rng(0)
    drawn = []
    for length in lab.shape[:2]:
        depth = max(1, round(boundary * length))
        outer = np.concatenate((np.arange(depth), np.arange(length - depth, length)))
        drawn.append(rng.choice(outer, (samples, *lab.shape[:2])))
    distances = np.linalg.norm(lab[drawn[0], drawn[1]] - lab, axis=3)
    return finished(upsampled(distances.sum(axis=0), guide), picture)


def patch(picture, eigen_fraction=0.5, sides=(16, 32, 64)):
    square = cv2.resize(picture, (128, 128), interpolation=cv2.INTER_AREA)
    colours = area_scaled(square, 0.5) / np.float32(255)
    hsv, lab = (cv2.cvtColor(colours, to) for to in (cv2.COLOR_BGR2HSV, cv2.COLOR_BGR2Lab))
    hsv[..., 0] /= 360
    grid = np.dstack((hsv, lab / 100)).reshape(8, 8, 8, 8, 6).swapaxes(1, 2).reshape(8, 8, -1)
    border = np.concatenate((grid[0], grid[-1], grid[1:-1, 0], grid[1:-1, -1]))
    mean = border.mean(axis=0)
    components = np.linalg.svd(border - mean, full_matrices=False).Vh
    kept = components[: max(1, round(eigen_fraction * len(border)))]
    centred = (grid - mean).reshape(64, -1)
    estimate = np.linalg.norm(centred - centred @ kept.T @ kept, axis=1).reshape(8, 8)
    for side in sides:
        estimate = upsampled(estimate, area_scaled(square, side / 128))
    return finished(estimate, picture)


def area_scaled(picture, factor):
    height, width = picture.shape[:2]
    size = max(1, round(width * factor)), max(1, round(height * factor))
    return picture if factor == 1 else cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def upsampled(estimate, guide):
    """λ = 100 and σ = 0.03 of the paper are 38.1 and 7.65 in OpenCV's units."""
    enlarged = cv2.resize(estimate, (guide.shape[1], guide.shape[0]))
    return cv2.ximgproc.fastGlobalSmootherFilter(guide, enlarged, 38.1, 7.65)


def finished(estimate, picture):
    stretched = cv2.normalize(estimate, None, 0, 1, cv2.NORM_MINMAX)
    levels = cv2.convertScaleAbs(stretched**2, alpha=255)
    return cv2.resize(levels, (picture.shape[1], picture.shape[0]))
