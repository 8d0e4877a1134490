"""The `jsal` command. Commands import the heavy libraries only once they run."""

import sys
from typing import Any

import click

from jsal_core.errors import Cancelled, JsalError, reason, without_password

from .cameras import cameras
from .eval import evaluate
from .gui import gui
from .process import tune_process
from .run import run


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # it may quote an argument
            raise click.UsageError(without_password(error.format_message()), error.ctx) from None


@click.group(
    cls=_Commands,
    commands=[gui, cameras, run, evaluate],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="jsal")
@click.pass_context
def jsal(context: click.Context) -> None:
    """Find and follow the salient object in a camera, a video or pictures.

    With no command, opens the window on the first camera, or else on the demo clip.
    """
    if context.invoked_subcommand is None:
        context.invoke(gui)


def main() -> None:
    tune_process()
    try:
        # On Windows click would expand * and [1] even in a quoted name.
        jsal(prog_name="jsal", windows_expand_args=False)
    except Cancelled:
        sys.exit("interrupted")
    except (JsalError, MemoryError, OSError) as error:
        click.echo(error if isinstance(error, JsalError) else f"jsal: {reason(error)}", err=True)
        sys.exit(1)
