"""`jsal eval`"""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from jsal_core.errors import SettingError
from jsal_core.settings import BASELINE_TITLES, Value, parameter_name, parse_values

from .eval_rows import groups_of
from .options import (
    PATH,
    Parsed,
    aspect_option,
    fps_option,
    roi_option,
    settings_options,
)
from .process import tune_for_batches
from .terminal import interruptible, progress_bar

if TYPE_CHECKING:
    from jsal_core.evaluation.scoring import Scores

_FIGURES = (".png", ".svg", ".pdf")
_SUFFIXES = {"plot": _FIGURES, "sheet": (*_FIGURES, ".jpg"), "details": (".csv",)}
_SHEET_PICTURES = 6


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
@click.option(
    "--sheet", type=PATH, metavar="FILE", help="Save the maps of a few pictures, likewise."
)
@click.option("--details", type=PATH, metavar="FILE.csv", help="Save a row a picture or video.")
@click.option(
    "--sweep",
    type=Parsed("NAME=V1,V2,...", parse_sweep),
    multiple=True,
    help="Score each value of one setting.",
)
@click.option(
    "--baseline",
    type=click.Choice(list(BASELINE_TITLES), case_sensitive=False),
    multiple=True,
    help="Score a method that the thesis compares with. May be repeated.",
)
@click.option(
    "--predictions",
    type=PATH,
    metavar="DIR",
    multiple=True,
    help="Score another program's maps. May be repeated.",
)
@click.option("--overwrite", is_flag=True, help="Replace an existing plot, sheet or details file.")
@aspect_option
@roi_option
@fps_option
@settings_options
def evaluate(pictures: Path, masks: Path, **options: Any) -> None:
    """Score the settings on PICTURES against MASKS.

    Pictures pair with masks by stem. A folder of videos pairs with a folder of mask folders. With
    --baseline or --predictions, add --method or --sweep method=... to score JSAL beside them.
    """
    files = {name: options[name] for name in _SUFFIXES if options[name]}
    for name, path in files.items():
        if path.suffix.lower() not in _SUFFIXES[name]:
            raise click.UsageError(f"--{name} must end in {' or '.join(_SUFFIXES[name])}")
    groups = groups_of(options)
    swept = options["sweep"][0][0] if options["sweep"] else None

    tune_for_batches()
    with interruptible(), progress_bar() as show:
        from jsal_core.evaluation import pairing, scoring
        from jsal_core.export.destinations import Destinations

        sets = [
            pairing.open_data_set(pictures, masks, g.predictions, options["fps"]) for g in groups
        ]
        if swept == "smoothing" and not any(case.source.is_timed for case in sets[0].cases):
            raise click.UsageError(
                "a sweep of smoothing would change nothing: it acts only on video"
            )
        destinations = Destinations([f for data in sets for f in data.files], options["overwrite"])
        for name, path in files.items():
            destinations.claim(path, _SUFFIXES[name])
        destinations.prepare()
        rows: dict[str, Scores] = {}
        sampled = sets[0].spread(_SHEET_PICTURES)
        for group, data in zip(groups, sets, strict=True):
            data.sample(sampled if "sheet" in files else ())
            scores = scoring.evaluate(
                data,
                list(group.rows.values()),
                aspect=options["aspect"],
                roi=options["roi"],
                baseline=group.baseline,
                on_progress=show,
            )
            rows |= dict(zip(group.rows, scores, strict=True))

    click.echo(_json(rows, swept) if options["as_json"] else _table(rows))
    problems = dict.fromkeys(problem for data in sets for problem in data.problems)
    for problem in problems:
        click.echo(problem, err=True)
    _save(files, rows, swept if len(groups) == 1 else None)
    if problems:
        sys.exit(1)


def _save(files: dict[str, Path], rows: dict[str, Scores], swept: str | None) -> None:
    if "details" in files:
        from jsal_core.evaluation.details import save_details

        save_details(files["details"], rows, swept)
    if "plot" in files:
        from jsal_core.evaluation.plots import save_plot

        save_plot(files["plot"], rows, swept)
    if "sheet" in files:
        from jsal_core.evaluation.plots import save_sheet

        save_sheet(files["sheet"], {name: row.samples for name, row in rows.items()})


def _json(rows: dict[str, Scores], swept: str | None) -> str:
    records = [
        ({"name": name.removeprefix("method=")} if len(rows) > 1 else {})
        | {"count": row.count, **row.figures, "settings": asdict(row.settings)}
        for name, row in rows.items()
    ]
    return json.dumps(records if swept or len(rows) > 1 else records[0], indent=2)


def _table(rows: dict[str, Scores]) -> str:
    from jsal_core.evaluation.scoring import TITLES

    names = [name for name in TITLES if any(name in row.figures for row in rows.values())]
    lines = [["", "count", *(TITLES[name] for name in names)]]
    for label, row in rows.items():
        cells = (f"{row.figures[name]:.3f}" if name in row.figures else "-" for name in names)
        lines.append([label, str(row.count), *cells])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:], strict=True)])
        for line in lines
    )
