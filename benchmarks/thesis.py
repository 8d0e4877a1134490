"""Reproduce Tables 2 and 3 and Figures 13 to 17 of Lie (2018).

Each DATA is a folder with images/ and masks/, named ASD, MSRA10K, ECSSD or DUT-OMRON to get the
thesis's figures beside ours. Maps of its three slow methods are scored too if they are there, in
dsr/, pcas/ and ca/. The tables are printed, and the figures are saved in --output.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from time import perf_counter

import cv2
from matplotlib.figure import Figure

from jsal_core import JsalError, load_preset, saliency
from jsal_core.evaluation import plots
from jsal_core.evaluation.masks import read_mask
from jsal_core.evaluation.metrics import score_map
from jsal_core.evaluation.pairing import open_data_set
from jsal_core.evaluation.scoring import evaluate
from jsal_core.imaging.arrays import size_of
from jsal_core.imaging.resizing import resized, shrunk
from jsal_core.media.stills import read_picture
from jsal_core.methods.noise_gate import noise_gate
from jsal_core.methods.patch import SCALES, SIDE, patch_estimate_through
from jsal_core.methods.thesis import normalized
from jsal_core.runtime.threads import parallel_map
from measuring import heading, row
from thesis_figures import SETS, TABLE_2, TABLE_3

PATCH = load_preset("thesis")
PIXEL = replace(PATCH, method="pixel")
FRACTIONS = (0.1, 0.3, 0.5, 0.7, 0.9)
# Figure 13 varies each while the others have no effect, and marks the value that it chose.
STUDIES = {
    "samples": ("|Ω_s|", (1, 5, 10, 20, 40, 70, 100)),
    "downscale": ("D", (0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1)),
    "boundary": ("B", (0.05, 0.1, 0.2, 0.3, 0.4, 0.5)),
}
TIMED = 30  # pictures


def patch_through(sides, fraction, picture):
    guide = shrunk(picture, (max(SIDE, *sides),) * 2)
    levels = normalized(patch_estimate_through(sides, guide, fraction), noise_gate(guide))
    return resized(levels, size_of(picture))


def study(data, methods):
    """Each function's adaptive F over the set, and its milliseconds for a picture."""

    def scores(case):
        picture = read_picture(case.source.files[0])
        truth = read_mask(case.truth[0], size_of(picture))
        return [score_map(method(picture), truth).adaptive_f for method in methods.values()]

    accuracies = map(fmean, zip(*parallel_map(scores, data.cases), strict=True))
    pictures, results = [read_picture(name) for name in map(Path, data.spread(TIMED))], {}
    for (key, method), accuracy in zip(methods.items(), accuracies, strict=True):
        began = perf_counter()
        for picture in pictures:
            method(picture)
        results[key] = accuracy, 1000 * (perf_counter() - began) / len(pictures)
    return results


def compare(folder, data):
    """Table 3's rows, and fusion's."""
    ours = {f"patch {n}": replace(PATCH, scales=n) for n in SCALES} | {"pixel": PIXEL}
    ours["fusion"], sampled = replace(PATCH, method="fusion"), data.spread(6)
    data.sample(sampled)
    rows = dict(zip(ours, evaluate(data, list(ours.values())), strict=True))
    for name in ("amc", "rcs", "ft", "sr"):
        (rows[name],) = evaluate(data, [PATCH], baseline=name)
    for name in ("dsr", "pcas", "ca"):
        if (folder / name).is_dir():
            theirs = open_data_set(folder / "images", folder / "masks", folder / name)
            theirs.sample(sampled)
            (rows[name],) = evaluate(theirs, [PATCH])
            data.problems += theirs.problems
    return rows


def reported(figures, name):
    """The thesis's F on this set and its time, as cells."""
    if figures is None:
        return "", ""
    return f"{figures[SETS.index(name)]:.2f}" if name in SETS else "", f"{figures[-1]:.0f}"


def print_tables(name, scales, rows):
    heading(f"Table 2, {name}: scales", "F", "Thesis", "ms", "Thesis")
    for sides, figures in TABLE_2.items():
        accuracy, time = map(fmean, zip(*(scales[sides, f] for f in FRACTIONS), strict=True))
        theirs = reported(figures, name)
        row(", ".join(map(str, sides)), f"{accuracy:.3f}", theirs[0], f"{time:.2f}", theirs[1])
    heading(f"Table 3, {name}", "F", "Thesis", "max F", "MAE", "ms", "Thesis")
    for method in rows | TABLE_3:
        ours, theirs = (
            rows[method].figures if method in rows else {},
            reported(TABLE_3.get(method), name),
        )
        accuracy, *more = (f"{ours[k]:.3f}" if ours else "" for k in ("adaptive_f", "max_f", "mae"))
        time = f"{ours['ms_per_frame']:.1f}" if "ms_per_frame" in ours else ""
        row(method, accuracy, theirs[0], *more, time, theirs[1])


def panels(rows, columns, **options):
    figure = Figure(figsize=(4.2 * columns, 3.2 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, squeeze=False, **options)
    for panel in grid.flat:
        panel.grid(alpha=0.3)
    return figure, grid


def figure_13(studies):
    figure, grid = panels(2, len(STUDIES), sharey="row")
    for pair, (setting, (symbol, values)) in zip(grid.T, STUDIES.items(), strict=True):
        for measure, (panel, title) in enumerate(zip(pair, ("adaptive F", "ms"), strict=True)):
            for name, results in studies.items():
                panel.plot(values, [results[setting, v][measure] for v in values], "o-", label=name)
            panel.axvline(
                getattr(PIXEL, setting), color="grey", ls="--", label="the thesis's choice"
            )
            panel.set(xlabel=symbol, ylabel=title)
    grid[0, 0].legend()
    return figure


def figure_14(scales):
    figure, (line,) = panels(1, len(scales))
    for panel, (name, results) in zip(line, scales.items(), strict=True):
        for count, sides in SCALES.items():
            accuracies = [results[sides, fraction][0] for fraction in FRACTIONS]
            (curve,) = panel.plot(FRACTIONS, accuracies, "o-", label=f"n_s = {count}")
            if name in SETS:
                theirs = TABLE_3[f"patch {count}"][SETS.index(name)]
                panel.plot(0.5, theirs, "x", c=curve.get_color(), label="thesis" * (count == 4))
        panel.set(title=name, xlabel="f_eig", ylabel="adaptive F")
        panel.legend(fontsize="small")
    return figure


def figure_15(compared):
    figure, (line,) = panels(1, len(compared))
    for panel, (name, rows) in zip(line, compared.items(), strict=True):
        plots.draw_curves(panel, one_patch(rows))
        panel.set(title=name)
    return figure


def figure_16(compared):
    """Means over the sets."""
    figure, ((ours, theirs),) = panels(1, 2, sharey=True)
    points = {
        method: {
            key: fmean(rows[method].figures[key] for rows in compared.values())
            for key in scores.figures
        }
        for method, scores in one_patch(next(iter(compared.values()))).items()
        if all(method in rows for rows in compared.values())
    }
    plots.draw_times(ours, points, "adaptive_f")
    places = [SETS.index(name) for name in compared if name in SETS] or range(len(SETS))
    points = {
        method: {"adaptive_f": fmean(figures[i] for i in places), "ms_per_frame": figures[-1]}
        for method, figures in one_patch(TABLE_3).items()
    }
    plots.draw_times(theirs, points, "adaptive_f")
    ours.set(title="Measured")
    theirs.set(title="The thesis")
    return figure


def one_patch(rows):
    return {
        name: row for name, row in rows.items() if name not in ("patch 1", "patch 2", "patch 4")
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", metavar="DATA")
    parser.add_argument("--output", type=Path, default=Path("thesis-results"))
    arguments = parser.parse_args()
    cv2.setNumThreads(1)  # the pictures are shared out instead, and times are for one core
    sets = {folder: open_data_set(folder / "images", folder / "masks") for folder in arguments.data}
    arguments.output.mkdir(parents=True, exist_ok=True)
    plain = replace(PIXEL, downscale=1, boundary=0.5)
    pixels = {
        (setting, value): partial(saliency, settings=replace(plain, **{setting: value}))
        for setting, (_, values) in STUDIES.items()
        for value in values
    }
    patches = {(s, f): partial(patch_through, s, f) for s in TABLE_2 for f in FRACTIONS}
    studies, scales, compared = {}, {}, {}
    for folder, data in sets.items():
        name = folder.resolve().name
        name = name.upper() if name.upper() in SETS else name
        compared[name] = compare(folder, data)
        scored = {case.source for case in compared[name]["pixel"].cases}
        data.cases = [case for case in data.cases if case.source.name in scored]
        studies[name], scales[name] = study(data, pixels), study(data, patches)
        print_tables(name, scales[name], compared[name])
        samples = {method: scores.samples for method, scores in one_patch(compared[name]).items()}
        plots.save_sheet(arguments.output / f"figure-17-{name}.png", samples)
        print(*dict.fromkeys(data.problems), sep="\n")
    figures = figure_13(studies), figure_14(scales), figure_15(compared), figure_16(compared)
    for number, figure in enumerate(figures, 13):
        plots.save_figure(arguments.output / f"figure-{number}.png", figure)


if __name__ == "__main__":
    try:
        main()
    except JsalError as error:
        raise SystemExit(error) from None
