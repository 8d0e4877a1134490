"""Which rows `jsal eval`'s options ask for."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click

from jsal_core.settings import PARAMETERS, Settings, Value, as_written, sweep

from .options import chosen_settings, was_typed


class Group(NamedTuple):
    """Rows that are scored in one pass: of our methods, or else of one other program."""

    rows: dict[str, Settings]
    baseline: str | None = None
    predictions: Path | None = None


def groups_of(options: dict[str, Any]) -> list[Group]:
    if len(options["sweep"]) > 1:
        raise click.UsageError("--sweep can be given once; run the command again for each setting")
    settings, others = chosen_settings(options), list(_others(options))
    name, values = options["sweep"][0] if options["sweep"] else ("", [])
    # A preset may be there only to give the predictions their threshold.
    has_preset = options["preset"] and not options["predictions"]
    has_method = not others or was_typed("method") or name == "method" or has_preset
    if name:
        _check_sweep(name, settings.method if has_method else None)

    def rows(title: str, is_swept: bool, is_alone: bool) -> dict[str, Settings]:
        if not is_swept:
            return {title: settings}
        prefix = "" if is_alone else f"{title} "
        labels = [prefix + _label(name, value, bool(others)) for value in values]
        return dict(zip(labels, sweep(settings, name, values), strict=True))

    shapes_box = bool(name) and PARAMETERS[name].shapes_box
    is_alone = len(others) + bool(has_method) == 1
    own = rows(
        _label("method", settings.method, bool(others)), bool(name), is_alone or name == "method"
    )
    return [Group(own)] * bool(has_method) + [
        group._replace(
            rows=rows(
                "predictions" if is_alone and group.predictions else title, shapes_box, is_alone
            )
        )
        for title, group in others
    ]


def _others(options: dict[str, Any]) -> Iterator[tuple[str, Group]]:
    for baseline in dict.fromkeys(options["baseline"]):
        yield baseline, Group({}, baseline=baseline)
    taken = {*options["baseline"], *PARAMETERS["method"].choices}
    for folder in dict.fromkeys(options["predictions"]):
        yield f"./{folder}" if str(folder) in taken else str(folder), Group({}, predictions=folder)


def _label(name: str, value: Value, is_mixed: bool) -> str:
    return str(value) if name == "method" and is_mixed else f"{name}={as_written(value)}"


def _check_sweep(name: str, method: str | None) -> None:
    """`method` is None if only other programs' maps are scored."""
    parameter, start = PARAMETERS[name], f"a sweep of {name} would change nothing"
    users = " or ".join(parameter.methods)
    if method is None and (name == "smoothing" or not parameter.shapes_box):
        why = "predictions and baselines do not use it"
        raise click.UsageError(f"{start}: {why}; add --method {users} to score that too")
    if method and method not in parameter.methods:
        raise click.UsageError(f"{start}: {method} does not use it; add --method {users}")
