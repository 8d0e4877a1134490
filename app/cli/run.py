"""`jsal run`"""

import re
import sys
from pathlib import Path
from typing import Any

import click

from jsal_core.errors import SettingError
from jsal_core.export.job import OUTPUTS, BoxOnFrame, Job
from jsal_core.rendering.style import VIEWS, Style

from .options import (
    PATH,
    TIME,
    Command,
    Parsed,
    aspect_option,
    chosen_settings,
    fps_option,
    parse_box,
    resolution_option,
    settings_options,
)
from .process import tune_for_batches
from .terminal import interruptible, progress_bar


def parse_follow(text: str) -> int | BoxOnFrame:
    number, colon, box = text.strip().partition(":")
    if not re.fullmatch(r"\d{1,12}", number) or not (colon or int(number)):
        raise SettingError(f"give an id from 1, or FRAME:X,Y,W,H, not {text!r}")
    return BoxOnFrame(int(number), parse_box(box)) if colon else int(number)


def output_options(command: Command) -> Command:
    for name, (_, metavar, help) in reversed(OUTPUTS.items()):
        command = click.option(f"--{name}", type=PATH, metavar=metavar, help=help)(command)
    return command


@click.command()
@click.argument("source")
@output_options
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
@click.option("--hide-boxes", is_flag=True, help="Leave off boxes, ids, trails and the legend.")
@click.option("--reframe", is_flag=True, help="Crop the overlay to --aspect too.")
@aspect_option
@click.option("--start", type=TIME, default="0", help="Seconds, or [HH:]MM:SS.")
@click.option("--end", type=TIME, help="Stop before this time.")
@click.option("--duration", type=TIME, help="Stop after this long.")
@fps_option
@resolution_option
@click.option(
    "--follow",
    type=Parsed("ID", parse_follow),
    help="Make this object the main one. FRAME:X,Y,W,H names it by its box on that frame.",
)
@click.option("--overwrite", is_flag=True, help="Replace existing outputs.")
@settings_options
def run(
    source: str, start: float, end: float | None, duration: float | None, **options: Any
) -> None:
    """Analyse SOURCE with no window, writing any of the outputs in one pass.

    SOURCE is a video, a picture, a folder of pictures, camera:N or demo. With no output named,
    the boxes go to standard output as CSV.
    """
    if duration is not None:
        if end is not None:
            raise click.UsageError("give --end or --duration, not both")
        end = start + duration
    if end is not None and end <= start:
        raise click.UsageError("the end must come after --start")
    paths = {name: options[name] for name in OUTPUTS}
    if not any(paths.values()):
        paths["boxes"] = Path("-")
    settings = chosen_settings(options)
    shares_terminal = paths["boxes"] == Path("-") and sys.stdout.isatty()

    tune_for_batches()
    with interruptible(), progress_bar(not shares_terminal) as show:
        from jsal_core.export.runner import export

        job = Job(
            source=source,
            settings=settings,
            style=Style(options["view"], options["opacity"], not options["hide_boxes"]),
            start=start,
            end=end,
            **paths,
            **{
                n: options[n]
                for n in ("aspect", "reframe", "fps", "resolution", "follow", "overwrite")
            },
        )
        outcome = export(job, lambda progress: show(progress.written, progress.total))

    for line in outcome.problems + outcome.notices:
        click.echo(line, err=True)
    if outcome.cancelled:
        click.echo(f"interrupted: {outcome.reached}", err=True)
    if not outcome.is_complete:
        sys.exit(1)
