"""The figures of `jsal eval --plot`."""

import io
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from ..runtime.files import write_atomically
from .scoring import TITLES, Scores


def save_plot(path: Path, results: Sequence[Scores], labels: Sequence[str]) -> None:
    """Precision against recall and, for a sweep, accuracy against time beside it."""
    is_sweep = len(results) > 1
    figure = Figure(figsize=(10 if is_sweep else 5.5, 4.2), dpi=110, layout="constrained")
    panels = figure.subplots(1, 2 if is_sweep else 1, squeeze=False)[0]
    for scores, label in zip(results, labels, strict=True):
        (line,) = panels[0].plot(scores.recall, scores.precision, label=label)
        if is_sweep and "ms_per_frame" in scores.figures:
            point = scores.figures["ms_per_frame"], scores.figures[scores.headline]
            panels[1].plot(*point, "o", color=line.get_color())
            value = label.rpartition("=")[2]
            panels[1].annotate(value, point, xytext=(5, 4), textcoords="offset points")
    panels[0].set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1))
    panels[0].legend(loc="lower left")
    if is_sweep:
        panels[1].set(xlabel=TITLES["ms_per_frame"], ylabel=TITLES[results[0].headline])
        panels[1].margins(0.12)
    for panel in panels:
        panel.grid(alpha=0.3)
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower())
    write_atomically(path, content.getvalue())
