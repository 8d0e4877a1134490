"""`jsal run`"""

import re
import sys
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import click

from jsal_core.errors import SettingError
from jsal_core.export.job import OUTPUTS, Job
from jsal_core.rendering.style import VIEWS, Background, Style
from jsal_core.selection import Selection, Selections, merged

from ..command_line import flag
from .options import (
    PATH,
    TIME,
    Parsed,
    aspect_option,
    chosen_settings,
    fps_option,
    live_option,
    parse_box,
    parse_resolution,
    resolution_option,
    roi_option,
    settings_options,
    virtual_camera_option,
    was_typed,
)
from .process import tune_for_batches, tune_for_encoding
from .terminal import interruptible, progress_bar

_PIPE = Path("-")
_MAY_PIPE = ("boxes", "events", "overlay", "crop")
_LONGEST_SIDE = 16384


def parse_follow(text: str) -> int | Selection:
    words = text.replace(" ", "").lower()
    if re.fullmatch(r"0*[1-9]\d{0,11}", words):
        return int(words)
    if click_ := re.fullmatch(r"(\d{1,12}):(not:)?(-?\d{1,6}),(-?\d{1,6})", words):
        return Selection(int(click_[1]), ((int(click_[3]), int(click_[4]), not click_[2]),))
    if box := re.fullmatch(r"(\d{1,12}):(\d+(?:,\d+){3})", words):
        return Selection(int(box[1]), box=parse_box(box[2]))
    forms = "FRAME:X,Y, FRAME:not:X,Y, FRAME:X,Y,W,H or an id from 1"
    raise SettingError(f"give {forms}, in whole numbers, not {text!r}")


def parse_size(text: str) -> tuple[int, int]:
    size = parse_resolution(text)
    if not 2 <= min(size) <= max(size) <= _LONGEST_SIDE:
        raise SettingError(f"each side must be from 2 to {_LONGEST_SIDE} pixels, not {text!r}")
    return size


def output_options[Command: Callable[..., Any]](command: Command) -> Command:
    for name, output in reversed(OUTPUTS.items()):
        option = click.option(f"--{name}", type=PATH, metavar=output.metavar, help=output.help)
        command = option(command)
    return command


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@output_options
@virtual_camera_option
@click.option(
    "--view",
    type=click.Choice(list(VIEWS), case_sensitive=False),
    default=Style.view,
    show_default=True,
    help="What the overlay shows.",
)
@click.option(
    "--opacity",
    type=click.FloatRange(0, 1),
    default=Style.opacity,
    show_default=True,
    metavar="N",
    help="How strongly it shows.",
)
@click.option("--background", metavar="COLOUR|PICTURE", help="For --view replace. [default: green]")
@click.option("--hide-boxes", is_flag=True, help="Leave off boxes, ids, trails and the legend.")
@click.option("--reframe", is_flag=True, help="Crop the overlay to --aspect too.")
@aspect_option
@click.option("--size", type=Parsed("WxH", parse_size), help="Of the written video or pictures.")
@roi_option
@click.option("--start", type=TIME, default="0", help="Seconds, or [HH:]MM:SS.")
@click.option("--end", type=TIME, help="Stop before this time.")
@click.option("--duration", type=TIME, help="Stop after this long.")
@fps_option
@resolution_option
@live_option
@click.option(
    "--follow",
    type=Parsed("FRAME:X,Y", parse_follow),
    multiple=True,
    help="Report only the thing at this pixel of this frame. Repeat it to add parts; FRAME:not:X,Y"
    " removes one. FRAME:X,Y,W,H gives its box, and a number alone an object's id.",
)
@click.option("--overwrite", is_flag=True, help="Replace existing outputs.")
@settings_options
def run(**options: Any) -> None:
    """Analyse each SOURCE with no window, writing any of the outputs in one pass.

    A SOURCE is a video, a picture, a folder of either, an rtsp, http or https address, - for
    standard input, a named pipe, camera:N or demo. With no output named, the boxes go to standard
    output as CSV. With several sources, every output but --boxes and --events is a folder.
    """
    job = _job(options)
    _check_effects(job)
    piped = _check_pipes(job)

    tune_for_batches()
    if job.writes_pictures or job.clips:
        tune_for_encoding()
    with interruptible(), progress_bar(not (piped and sys.stdout.isatty())) as show:
        from jsal_core.export.runner import export
        from jsal_core.media.background import read_background

        if (name := options["background"]) is not None:
            job = replace(
                job, style=replace(job.style, background=Background(name, read_background(name)))
            )
        outcome = export(job, lambda progress: show(progress.written, progress.total), _show_status)

    for line in outcome.problems + outcome.notices:
        click.echo(line, err=True)
    if outcome.cancelled:
        click.echo(f"interrupted: {outcome.reached}", err=True)
    if not outcome.is_complete:
        sys.exit(1)


def _job(options: dict[str, Any]) -> Job:
    start, end, size = options["start"], options["end"], options["size"]
    if options["duration"] is not None:
        if end is not None:
            raise click.UsageError("give --end or --duration, not both")
        end = start + options["duration"]
    if end is not None and end <= start:
        raise click.UsageError("the end must come after --start")
    paths = {name: options[name] for name in OUTPUTS}
    if not (any(paths.values()) or options["virtual_camera"]):
        paths["boxes"] = _PIPE
    plain = "sources", "reframe", "size", "roi", "start", "fps", "resolution", "overwrite"
    return Job(
        settings=chosen_settings(options),
        style=Style(options["view"], options["opacity"], not options["hide_boxes"]),
        aspect=Fraction(*size) if size and not was_typed("aspect") else options["aspect"],
        end=end,
        live=options["live"],
        virtual_camera=options["virtual_camera"],
        follow=_followed(options["follow"]),
        **paths,
        **{name: options[name] for name in plain},
    )


def _followed(given: tuple[int | Selection, ...]) -> int | Selections | None:
    prompts = tuple(one for one in given if isinstance(one, Selection))
    if len(given) > max(len(prompts), 1):
        raise click.UsageError("--follow takes one id, or else clicks and boxes on one thing")
    try:
        return merged(prompts) or next((one for one in given if isinstance(one, int)), None)
    except SettingError as error:
        raise click.UsageError(f"--follow: {error}") from None


def _check_effects(job: Job) -> None:
    """Refuse a flag that would change no output."""
    needs: list[tuple[str, object, str]] = [
        (name, job.overlay or job.virtual_camera, "--overlay or --virtual-camera")
        for name in ("view", "opacity", "background", "hide_boxes", "reframe")
    ]
    needs += [
        ("opacity", job.style.has_opacity, "--view heat, spotlight, blur or side"),
        ("background", job.style.view == "replace", "--view replace"),
        ("aspect", job.needs_crop, "--crop or --reframe"),
        (
            "size",
            job.writes_pictures,
            "--overlay, --crop, --maps, --masks, --cutouts or --virtual-camera",
        ),
    ]
    for name, is_met, needed in needs:
        if was_typed(name) and not is_met:
            raise click.UsageError(f"{flag(name)} has no effect without {needed}")


def _check_pipes(job: Job) -> bool:
    """Whether an output goes to standard output."""
    piped = [name for name in OUTPUTS if getattr(job, name) == _PIPE]
    if len(piped) > 1:
        raise click.UsageError(f"{' and '.join(map(flag, piped))} cannot share standard output")
    if piped and piped[0] not in _MAY_PIPE:
        raise click.UsageError(f"{flag(piped[0])} cannot go to standard output")
    if _PIPE in (job.overlay, job.crop) and sys.stdout.isatty():
        raise click.UsageError(
            f"{flag(piped[0])} - writes video; pipe it into mpv - or ffmpeg -i -"
        )
    if list(job.sources).count("-") > 1:
        raise click.UsageError("standard input can be read only once")
    return bool(piped)


def _show_status(line: str) -> None:
    print(line or "the stream is back", file=sys.stderr, flush=True)  # above any progress bar
