"""What moves on its own between two frames, and how sure that is."""

from typing import NamedTuple

import cv2
import numpy as np

from ...imaging.arrays import Bytes, Floats
from ...imaging.smoother import Smoother
from .camera_motion import camera_flow
from .flow import mismatch, optical_flow
from .motion_grid import peak, ramp, typical

_QUANTIZATION = 0.5  # grey levels of error that even a perfect match leaves
_SPREAD = 15  # the smoother's strength
# Evidence is the square root of a distance in cells. Noise and compression stay below the first.
_FAINT, _PLAIN = 0.08, 0.25


class Motion(NamedTuple):
    """Maps on the grid, in 0..1 unless they are vectors."""

    flow: Floats
    camera: Floats  # the camera's share of `flow`
    own: Floats  # and the rest of it
    gain: float  # the change of exposure
    activity: float  # 0 when nothing moves beyond doubt, 1 when something plainly does
    moving: Floats  # the evidence, spread up to colour edges, against the frame's strongest
    heading: Floats  # `own`, shortened to under 1 against the frame's fastest
    misfit: Floats  # how badly the flow explains the pixels: high where something is uncovered
    texture: Floats  # grey levels a pixel


def measure_motion(before: Bytes, after: Bytes, smoother: Smoother, looks: Floats) -> Motion:
    """The motion between two grey frames of twice the grid's size.

    `smoother` and `looks`, the probability from appearance alone, are on the grid.
    """
    flow = optical_flow(before, after)
    camera = camera_flow(flow, looks)
    own = flow.vectors - camera
    speed = cv2.magnitude(*own)
    if_still = mismatch(before, after, camera, flow.gain)
    if_moving = mismatch(before, after, flow.vectors, flow.gain)
    # Resampling leaves errors in proportion to the texture, even with the right motion.
    noise = 0.05 * flow.texture + (typical(if_still) + _QUANTIZATION)
    # Flow is believed only where it explains more than noise. On a flat wall it is large and idle.
    support = np.maximum(if_still - if_moving, 0) / (if_still + if_moving + noise)
    contrast = np.square(flow.texture / noise)
    support *= contrast / (contrast + 1)
    evidence = smoother.upsample(np.sqrt(speed * support), _SPREAD)
    floor, top = typical(evidence), peak(evidence)
    excess = max(top - floor, 0.0)
    return Motion(
        flow.vectors,
        camera,
        own,
        gain=typical(flow.gain),
        activity=ramp(excess - floor, _FAINT, _PLAIN),
        moving=np.maximum(evidence - floor, 0) / (excess + floor + 0.1),
        heading=own / (speed + (2 * top * top + 0.05)),
        misfit=if_moving / (if_moving + 2.5 * noise),
        texture=flow.texture,
    )
