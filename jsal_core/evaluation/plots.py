"""The figures of `jsal eval`: its plot and its contact sheet."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from ..runtime.files import write_atomically
from ..settings import as_written
from .scoring import TITLES, Sample, Scores

ATTENTION_MS = 150  # the thesis's limit: about as long as human bottom-up attention takes
_plain_text = rc_context({"text.parse_math": False})  # a folder's name may have $ in it


@_plain_text
def save_plot(path: Path, rows: Mapping[str, Scores], swept: str | None) -> None:
    """Precision against recall. For several rows, accuracy against time and a `swept` setting."""
    headline = next(iter(rows.values())).headline(swept or "method")
    has_times = len(rows) > 1 and any("ms_per_frame" in row.figures for row in rows.values())
    has_values = len(rows) > 1 and swept is not None
    figure = Figure(figsize=(1 + 4.5 * (1 + has_times + has_values), 4.2), layout="constrained")
    curves, *others = figure.subplots(1, 1 + has_times + has_values, squeeze=False)[0]
    draw_curves(curves, rows)
    if swept and has_values:
        values = [str(as_written(getattr(row.settings, swept))) for row in rows.values()]
        accuracies = [row.figures[headline] for row in rows.values()]
        others[0].plot(values, accuracies, color="grey", zorder=1)
        others[0].scatter(values, accuracies, c=[f"C{place}" for place in range(len(rows))])
        others[0].set(xlabel=swept, ylabel=TITLES[headline])
        others[0].grid(alpha=0.3)
    if has_times:
        draw_times(others[-1], {name: row.figures for name, row in rows.items()}, headline)
    save_figure(path, figure)


def draw_curves(panel: Any, rows: Mapping[str, Scores]) -> None:
    lines = [
        panel.plot(row.recall[row.recall > 0], row.precision[row.recall > 0], ls=_dashes(place))[0]
        for place, row in enumerate(rows.values())
    ]
    panel.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1))
    panel.legend(lines, list(rows), loc="lower left", fontsize="small", ncols=1 + len(rows) // 6)
    panel.grid(alpha=0.3)


def draw_times(panel: Any, rows: Mapping[str, Mapping[str, float]], headline: str) -> None:
    """A row with no time, such as a folder of predictions, is a line at its accuracy."""
    for place, (name, figures) in enumerate(rows.items()):
        accuracy, note = figures[headline], {"xytext": (5, 4), "textcoords": "offset points"}
        if time := figures.get("ms_per_frame"):
            panel.scatter(time, accuracy, c=f"C{place}")
            panel.annotate(name, (time, accuracy), fontsize="small", **note)
        else:
            panel.axhline(accuracy, color=f"C{place}", ls=":")
            panel.annotate(name, (0, accuracy), xycoords=panel.get_yaxis_transform(), **note)
    line = panel.axvline(ATTENTION_MS, color="firebrick", lw=1)
    panel.legend([line], [f"{ATTENTION_MS} ms"], loc="best", fontsize="small")
    panel.set(xlabel=TITLES["ms_per_frame"], ylabel=TITLES[headline], xscale="log")
    panel.xaxis.set(major_locator=LogLocator(), minor_formatter=NullFormatter())
    panel.xaxis.set_major_formatter("{x:g}")
    panel.margins(0.12)
    panel.grid(alpha=0.3)


@_plain_text
def save_sheet(path: Path, rows: Mapping[str, Mapping[str, Sample]]) -> None:
    """A column for each sampled source: its picture, its mask, and then each row's map."""
    samples = {source: sample for row in rows.values() for source, sample in row.items()}
    lines = [
        ("picture", {source: sample.picture[..., ::-1] for source, sample in samples.items()}),
        ("mask", {source: sample.truth for source, sample in samples.items()}),
        *((name, {source: s.map for source, s in row.items()}) for name, row in rows.items()),
    ]
    height = 0.1 + 1.6 * min(*(len(s.map) / s.map.shape[1] for s in samples.values()), 1)
    figure = Figure(figsize=(1.2 + 1.7 * len(samples), height * len(lines)), layout="compressed")
    grid = figure.subplots(len(lines), len(samples), squeeze=False)
    for panels, (name, pictures) in zip(grid, lines, strict=True):
        for panel, source in zip(panels, samples, strict=True):
            panel.set(xticks=[], yticks=[], frame_on=False)
            if source in pictures:
                panel.imshow(pictures[source], cmap="gray", vmin=0, vmax=255)
        panels[0].set_ylabel(name, rotation=0, ha="right", va="center")
    save_figure(path, figure)


def save_figure(path: Path, figure: Figure) -> None:
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower(), dpi=110)
    write_atomically(path, content.getvalue())


def _dashes(place: int) -> str:
    """There are ten colours."""
    return ("-", "--", ":")[place // 10 % 3]
