"""`jsal cameras`"""

import click


@click.command()
def cameras() -> None:
    """List the cameras by name."""
    from jsal_core.media.camera import PREFIX, list_cameras

    found = list_cameras()
    for camera in found:
        click.echo(f"{PREFIX}{camera.number}\t{camera.name}")
    if not found:
        click.echo("no camera found", err=True)
