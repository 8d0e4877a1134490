"""`jsal eval`"""

import json
import sys
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jsal_core.errors import SettingError
from jsal_core.settings import Value, as_written, parameter_name, parse_values

from .options import (
    PATH,
    Parsed,
    aspect_option,
    chosen_settings,
    fps_option,
    roi_option,
    settings_options,
)
from .process import tune_for_batches
from .terminal import interruptible, progress_bar

if TYPE_CHECKING:
    from jsal_core.evaluation.scoring import Scores

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def parse_sweep(text: str) -> tuple[str, list[Value]]:
    typed, equals, values = text.partition("=")
    if not equals:
        raise SettingError(f"a sweep is NAME=V1,V2,..., such as scales=1,2,3, not {text!r}")
    name = parameter_name(typed)
    return name, parse_values(name, values)


@click.command("eval")
@click.argument("pictures", type=PATH)
@click.argument("masks", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--plot", type=PATH, metavar="FILE", help="Save the curves as .png, .svg or .pdf.")
@click.option("--details", type=PATH, metavar="FILE.csv", help="Save a row a picture or video.")
@click.option(
    "--sweep",
    type=Parsed("NAME=V1,V2,...", parse_sweep),
    multiple=True,
    help="Score each value of one setting.",
)
@click.option("--predictions", type=PATH, metavar="DIR", help="Score another program's maps.")
@click.option("--overwrite", is_flag=True, help="Replace an existing plot or details file.")
@aspect_option
@roi_option
@fps_option
@settings_options
def evaluate(
    pictures: Path,
    masks: Path,
    plot: Path | None,
    details: Path | None,
    predictions: Path | None,
    aspect: Fraction,
    **options: Any,
) -> None:
    """Score the settings on PICTURES against MASKS.

    Pictures pair with masks by stem. A folder of videos pairs with a folder of mask folders.
    """
    if plot and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise click.UsageError(f"--plot must end in {' or '.join(_PLOT_SUFFIXES)}")
    if details and details.suffix.lower() != ".csv":
        raise click.UsageError("--details must end in .csv")
    settings = chosen_settings(options)
    if len(options["sweep"]) > 1:
        raise click.UsageError("--sweep can be given once; run the command again for each setting")
    name, values = options["sweep"][0] if options["sweep"] else ("method", [settings.method])
    labels = [f"{name}={as_written(value)}" for value in values]
    if predictions and not options["sweep"]:
        labels = ["predictions"]

    tune_for_batches()
    with interruptible(), progress_bar() as show:
        from jsal_core.evaluation import pairing, scoring
        from jsal_core.export.destinations import Destinations

        data = pairing.open_data_set(pictures, masks, predictions, options["fps"])
        for path in filter(None, (plot, details)):
            suffixes = [path.suffix.lower()]
            Destinations.check_file(path, suffixes, data.files, overwrite=options["overwrite"])
        results = scoring.evaluate(
            data,
            scoring.sweep(settings, name, values),
            aspect=aspect,
            roi=options["roi"],
            on_progress=show,
        )

    if options["as_json"]:
        records = [{"count": s.count, **s.figures, "settings": asdict(s.settings)} for s in results]
        click.echo(json.dumps(records if options["sweep"] else records[0], indent=2))
    else:
        click.echo(_table(results, labels))
    for problem in data.problems:
        click.echo(problem, err=True)
    if details:
        from jsal_core.evaluation.details import save_details

        save_details(details, results, name if options["sweep"] else None)
    if plot:
        from jsal_core.evaluation.plots import save_plot

        save_plot(plot, results, labels, name)
    if data.problems:
        sys.exit(1)


def _table(results: "list[Scores]", labels: list[str]) -> str:
    from jsal_core.evaluation.scoring import TITLES

    rows = [["", "count", *(TITLES[name] for name in results[0].figures)]]
    for scores, label in zip(results, labels, strict=True):
        rows.append([label, str(scores.count), *(f"{v:.3f}" for v in scores.figures.values())])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
