"""Options that several commands share."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from jsal_core.box import Box
from jsal_core.errors import SettingError
from jsal_core.rendering.style import DEFAULT_ASPECT, parse_aspect
from jsal_core.settings import PARAMETERS, Settings, as_written

from ..command_line import flag


class Parsed(click.ParamType):  # type: ignore[type-arg]
    """An option read by a function that raises `SettingError`."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except SettingError as error:
            self.fail(str(error), param, ctx)


def parse_time(text: str) -> float:
    if not re.fullmatch(r"(\d{1,9}(:[0-5]?\d){0,2})(\.\d*)?|\.\d+", text.strip()):
        raise SettingError(f"a time is seconds or [HH:]MM:SS, not {text!r}")
    return float(sum(float(part) * 60**n for n, part in enumerate(reversed(text.split(":")))))


def parse_resolution(text: str) -> tuple[int, int]:
    sides = re.fullmatch(r"([1-9]\d{0,4})[xX×]([1-9]\d{0,4})", text.strip())
    if not sides:
        raise SettingError(f"a size is WIDTHxHEIGHT, such as 1280x720, not {text!r}")
    return int(sides[1]), int(sides[2])


def parse_box(text: str) -> Box:
    parts = re.fullmatch(
        r"(\d{1,6}),(\d{1,6}),([1-9]\d{0,5}),([1-9]\d{0,5})", text.replace(" ", "")
    )
    if not parts:
        raise SettingError(
            f"a box is X,Y,WIDTH,HEIGHT in pixels, such as 0,0,640,360, not {text!r}"
        )
    return Box(*map(int, parts.groups()))


PATH = click.Path(path_type=Path, readable=False)
TIME = Parsed("T", parse_time)
aspect_option = click.option(
    "--aspect",
    type=Parsed("W:H", parse_aspect),
    default=DEFAULT_ASPECT,
    show_default=True,
    help="Shape of the crop.",
)
fps_option = click.option(
    "--fps",
    type=click.FloatRange(0.001, 1000),
    metavar="N",
    help="Read a folder as the frames of one video, at this rate.",
)
roi_option = click.option(
    "--roi", type=Parsed("X,Y,W,H", parse_box), help="Analyse only this region, in pixels."
)
live_option = click.option(
    "--live", is_flag=True, help="Read an address as a live stream, whatever it looks like."
)
virtual_camera_option = click.option(
    "--virtual-camera", is_flag=True, help="Send the view to a camera that a call can choose."
)
resolution_option = click.option(
    "--resolution", type=Parsed("WxH", parse_resolution), help="Ask a camera for this size."
)


def settings_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add --preset and a flag for each setting. The command passes them to `chosen_settings`."""
    defaults = Settings()
    for name, parameter in reversed(PARAMETERS.items()):
        if parameter.kind is bool:
            both = f"{flag(name)}/{flag(f'no_{name}')}"
            command = click.option(both, help=parameter.help)(command)
            continue
        default = getattr(defaults, name)
        symbol = f"{parameter.symbol}: " if parameter.symbol else ""
        limits = f"[{parameter.allowed}; default {as_written(default)}]"
        command = click.option(
            flag(name),
            type=Parsed("NAME" if parameter.choices else "N", partial(parameter.parse, name)),
            help=f"{symbol}{parameter.help} {limits}",
        )(command)
    preset_help = "A preset file, or best, fast, fastest or thesis. Flags win over it."
    return click.option("--preset", metavar="FILE.toml", help=preset_help)(command)


def was_typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def chosen_settings(options: dict[str, Any]) -> Settings:
    from jsal_core.presets import load_preset

    preset = options["preset"]
    typed = {name: options[name] for name in PARAMETERS if was_typed(name)}
    return replace(Settings() if preset is None else load_preset(preset), **typed)
