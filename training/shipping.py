"""Scoring new weights beside the shipped ones, before they replace them."""

import json
from pathlib import Path

from jsal_core import Settings, networks
from jsal_core.runtime.files import write_atomically

from .scores import SETS, Figures

RECORD = "weights.json"
_NOISE = 0.01  # a score may fall by this much
_HEADLINES = (
    "max F", "IoU", "contour F", "F1", "J", "CorLoc", "IDF1", "MOTA",
    "one click", "three clicks", "box", "followed",
)  # fmt: skip


def ship(new: Path, shipped: Path, data: Path, is_forced: bool = False) -> list[str]:
    """Copy the `new` files over the `shipped` ones, with their scores. Or else, what got worse."""
    before, after = scores_with(shipped, data), scores_with(new, data)
    for name, score in after.items():
        print(f"{name}: {before[name]:.3f} shipped, {score:.3f} new", flush=True)
    worse = [name for name, score in after.items() if score < before[name] - _NOISE]
    if worse and not is_forced:
        return worse
    record = json.loads((new / RECORD).read_bytes()) | {"scores": after}
    write_atomically(new / RECORD, (json.dumps(record, indent=1) + "\n").encode())
    for file in new.iterdir():
        write_atomically(shipped / file.name, file.read_bytes())
    return []


def scores_with(weights: Path, data: Path) -> Figures:
    try:
        networks.read_from(weights)
        return {
            f"{name} {figure}": round(value, 3)
            for name, score in SETS.items()
            for figure, value in score(data, Settings()).items()
            if figure in _HEADLINES
        }
    finally:
        networks.read_from(networks.FOLDER)
