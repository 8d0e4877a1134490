"""Jobs and settings as the words of a command line."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from jsal_core.export.job import OUTPUTS, Job
from jsal_core.selection import Selections
from jsal_core.settings import PARAMETERS, Settings, Value, as_written


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def run_command(source: str, job: Job) -> str:
    """The `jsal run` line that does `job`, which has an overlay, on `source`."""
    style, follow = job.style, job.follow
    options = {
        **{name: getattr(job, name) for name in OUTPUTS},
        "view": style.view,
        "opacity": style.opacity if style.has_opacity else None,
        "background": style.background.name
        if style.background and style.view == "replace"
        else None,
        "hide_boxes": not style.boxes,
        "reframe": job.reframe,
        "aspect": "{}:{}".format(*job.aspect.as_integer_ratio()) if job.needs_crop else None,
        "follow": list(_prompts(follow)) if isinstance(follow, tuple) else follow,
        "roi": job.roi and _listed(job.roi),
        "start": f"{job.start:.6f}" if job.start else None,
        "end": None if job.end is None else f"{job.end:.6f}",
        "fps": job.fps,
        "live": job.live,
    }
    return _command(["run", _argument(source)], options, job.settings)


def eval_command(
    source: str,
    masks: Path,
    job: Job,
    sweep: tuple[str, Sequence[Value]] | None,
) -> str:
    """The `jsal eval` line that scores the job's settings, or sweeps one over these values."""
    swept = sweep and f"{sweep[0]}={_listed(map(as_written, sweep[1]))}"
    options = {
        "details": "details.csv",
        "sweep": swept,
        "roi": job.roi and _listed(job.roi),
        "fps": job.fps,
    }
    return _command(["eval", _argument(source), _argument(str(masks))], options, job.settings)


def _command(start: list[str], options: Mapping[str, object], settings: Settings) -> str:
    """Quoted for this system's shell. An option that is None or False is left out."""
    words = ["jsal", *start]
    used = {
        name: as_written(getattr(settings, name))
        for name, parameter in PARAMETERS.items()
        if settings.method in parameter.methods
    }
    for name, given in {**options, **used}.items():
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                words += [flag(name)] if value is True else [flag(name), str(value)]
    if os.name == "nt":  # no Windows path holds a quote, and quoting keeps & and ^ plain
        return " ".join(w if re.fullmatch(r"[\w.:-]+", w) else f'"{w}"' for w in words)
    return shlex.join(words)


def _prompts(selections: Selections) -> Iterator[str]:
    for frame, clicks, box in selections:
        if box:
            yield f"{frame}:{_listed(box)}"
        yield from (f"{frame}:{'' if is_on else 'not:'}{x},{y}" for x, y, is_on in clicks)


def _argument(path: str) -> str:
    return f"./{path}" if path.startswith("-") and path != "-" else path


def _listed(values: Iterable[object]) -> str:
    return ",".join(map(str, values))
