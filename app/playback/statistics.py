"""What the window measured while it played."""

from collections import deque
from collections.abc import Mapping
from itertools import islice
from statistics import median
from typing import NamedTuple

import numpy as np

from jsal_core.imaging.arrays import Floats

SPAN = 10.0  # seconds kept


class Sample(NamedTuple):
    painted: float  # when, on `time.perf_counter`'s clock
    latency: float  # seconds from capture, or due time, to the end of the paint
    stages: Mapping[str, float]


class Statistics:
    """The frame rate is counted from paints, and latency is timed for each frame on its own."""

    def __init__(self) -> None:
        self.samples: deque[Sample] = deque()

    def add(self, sample: Sample) -> None:
        self.samples.append(sample)
        while self.samples[0].painted < sample.painted - SPAN:
            self.samples.popleft()

    def series(self) -> tuple[Floats, Floats, Floats]:
        """For each frame: seconds before the newest, frames a second, and latency in ms."""
        painted = np.array([sample.painted for sample in self.samples])
        here = np.arange(painted.size)
        earlier = np.minimum(np.searchsorted(painted, painted - 1), np.maximum(here - 1, 0))
        rates = (here - earlier) / np.maximum(painted - painted[earlier], 1e-6)
        rates[:1] = rates[1:2] if rates.size > 1 else 0
        latencies = 1000 * np.array([sample.latency for sample in self.samples])
        return painted - painted[-1], rates, latencies

    def recent_medians(self, count: int = 30) -> dict[str, float]:
        """Each stage's median over the last frames, in ms."""
        recent = [sample.stages for sample in islice(reversed(self.samples), count)]
        names = recent[0] if recent else ()
        return {name: 1000 * median(s[name] for s in recent if name in s) for name in names}

    def summary(self) -> dict[str, tuple[float, float]]:
        """The median and 95th percentile, in ms, of each stage and of the latency."""
        columns = {
            name: [sample.stages[name] for sample in self.samples if name in sample.stages]
            for name in self.samples[-1].stages
        }
        columns["latency"] = [sample.latency for sample in self.samples]
        ordered = {name: sorted(values) for name, values in columns.items()}
        return {
            n: (1000 * v[len(v) // 2], 1000 * v[int(0.95 * len(v))]) for n, v in ordered.items()
        }
