"""The figures of `jsal eval --plot`."""

import io
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from ..runtime.files import write_atomically
from ..settings import as_written
from .scoring import TITLES, Scores


def save_plot(path: Path, results: Sequence[Scores], labels: Sequence[str], swept: str) -> None:
    """Precision against recall and, for a sweep, accuracy against the setting and the time."""
    count = 1 if len(results) == 1 else 3 if "ms_per_frame" in results[0].figures else 2
    figure = Figure(figsize=(1 + 4.5 * count, 4.2), dpi=110, layout="constrained")
    curves, *others = figure.subplots(1, count, squeeze=False)[0]
    colours = [
        curves.plot(scores.recall, scores.precision, label=label)[0].get_color()
        for scores, label in zip(results, labels, strict=True)
    ]
    curves.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1))
    curves.legend(loc="lower left")
    headline = results[0].headline(swept)
    accuracies = [scores.figures[headline] for scores in results]
    values = [str(as_written(getattr(scores.settings, swept))) for scores in results]
    for panel in others[:1]:
        panel.plot(values, accuracies, color="grey", zorder=1)
        panel.scatter(values, accuracies, c=colours)
        panel.set(xlabel=swept, ylabel=TITLES[headline])
    for panel in others[1:]:
        times = [scores.figures["ms_per_frame"] for scores in results]
        panel.scatter(times, accuracies, c=colours)
        for value, *point in zip(values, times, accuracies, strict=True):
            panel.annotate(value, point, xytext=(5, 4), textcoords="offset points")
        panel.set(xlabel=TITLES["ms_per_frame"], ylabel=TITLES[headline])
        panel.margins(0.12)
    for panel in (curves, *others):
        panel.grid(alpha=0.3)
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower())
    write_atomically(path, content.getvalue())
