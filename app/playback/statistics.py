"""What the window measured while it played."""

from collections import deque
from collections.abc import Mapping
from itertools import islice
from statistics import median
from typing import NamedTuple

import numpy as np

from jsal_core.imaging.arrays import Floats

SPAN = 10.0  # seconds kept
_STEP = 0.2  # seconds between the points of a graph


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

    def resume(self, now: float) -> None:
        """Leave out the time since the last frame, or a pause would read as a low frame rate."""
        if self.samples:
            pause = now - self.samples[-1].painted
            self.samples = deque(one._replace(painted=one.painted + pause) for one in self.samples)

    def series(self) -> tuple[Floats, Floats, Floats]:
        """For every `_STEP` that has a frame: seconds before the newest frame, frames a second
        over the second before, and the worst latency in ms."""
        if len(self.samples) < 2:
            return np.zeros(0), np.zeros(0), np.zeros(0)
        painted = np.array([sample.painted for sample in self.samples])[1:]
        firsts = np.unique(painted // _STEP, return_index=True)[1]
        lasts = np.append(firsts[1:], painted.size) - 1
        times = np.append(self.samples[0].painted, painted)
        earlier = np.minimum(np.searchsorted(times, painted[lasts] - 1), lasts)
        rates = (lasts + 1 - earlier) / np.maximum(painted[lasts] - times[earlier], 1e-6)
        latencies = 1000 * np.array([sample.latency for sample in self.samples])[1:]
        return painted[lasts] - painted[-1], rates, np.maximum.reduceat(latencies, firsts)

    def recent_latency(self, count: int = 30) -> float:
        """The median over the last frames, in ms."""
        return 1000 * median(sample.latency for sample in islice(reversed(self.samples), count))

    def recent_medians(self, count: int = 30) -> dict[str, float]:
        """Each stage's median over the last frames, in ms."""
        recent = [sample.stages for sample in islice(reversed(self.samples), count)]
        names = recent[0] if recent else ()
        return {name: 1000 * median(s[name] for s in recent if name in s) for name in names}

    def summary(self) -> dict[str, tuple[float, float]]:
        """The median and 95th percentile, in ms, of each stage and of the latency."""
        if len(self.samples) < 2:
            return {}
        columns = {
            name: [sample.stages[name] for sample in self.samples if name in sample.stages]
            for name in self.samples[-1].stages
        }
        columns["latency"] = [sample.latency for sample in self.samples]
        ordered = {name: sorted(values) for name, values in columns.items()}
        return {
            n: (1000 * v[len(v) // 2], 1000 * v[int(0.95 * len(v))]) for n, v in ordered.items()
        }
