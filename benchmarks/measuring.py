"""Timing things side by side, and printing the ratios."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

import psutil

JSAL = [sys.executable, "-m", "jsal_app"]
LOWER_BOUNDS = [sys.executable, Path(__file__).with_name("lower_bounds.py")]


def alternating(works, rounds):
    """The median seconds of each function, run in turn so that all meet the same load."""
    times = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            began = perf_counter()
            work()
            taken.append(perf_counter() - began)
    return [median(taken) for taken in times]


def program(*words):
    return lambda: subprocess.run(list(map(str, words)), check=True, stdout=subprocess.DEVNULL)


def peak_megabytes(*words):
    """The most resident memory that a command and its children held."""
    process, peak = psutil.Popen(list(map(str, words)), stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        sleep(0.02)
    return peak / 1e6


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
