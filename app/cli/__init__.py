"""The `jsal` command. Commands import the heavy libraries only once they run."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from jsal_core.errors import Cancelled, JsalError, reason

from .cameras import cameras
from .eval import evaluate
from .gui import gui
from .process import tune_process
from .run import run

_REMEDIES = {
    "overwrite": "; use --overwrite to replace it",
    "fps": "; --fps reads a folder as one video",
}


class _Commands(click.Group):
    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with _hiding_passwords():
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with _hiding_passwords():
            return super().invoke(ctx)


@contextmanager
def _hiding_passwords() -> Iterator[None]:
    try:
        yield
    except click.UsageError as error:
        raise click.UsageError(_without_passwords(error.format_message()), error.ctx) from None


def _without_passwords(message: str) -> str:
    """A message may quote an address that was typed where none belongs."""
    from jsal_core.media.address import name_of

    for address in re.findall(r"[a-zA-Z]\w+://[^\0]*", "\0".join(sys.argv[1:])):
        for form in (address, repr(address)[1:-1], repr(address.lower())[1:-1]):
            message = message.replace(form, name_of(address))
    return message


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
    except JsalError as error:
        sys.exit(_without_passwords(str(error)) + _REMEDIES.get(error.remedy, ""))
    except (MemoryError, OSError) as error:
        sys.exit(f"jsal: {reason(error)}")
