"""`jsal gui`"""

from typing import Any

import click

from .options import (
    chosen_settings,
    fps_option,
    live_option,
    resolution_option,
    roi_option,
    settings_options,
    virtual_camera_option,
)


@click.command()
@click.argument("source", required=False)
@roi_option
@fps_option
@resolution_option
@live_option
@virtual_camera_option
@settings_options
def gui(
    source: str | None, fps: float | None, resolution: tuple[int, int] | None, **options: Any
) -> None:
    """Open the window on SOURCE: a video, a picture, a folder, an address, -, camera:N or demo."""
    settings = chosen_settings(options)
    from ..gui.launch import launch

    launch(
        source,
        settings,
        fps,
        resolution,
        options["roi"],
        options["live"],
        options["virtual_camera"],
    )
