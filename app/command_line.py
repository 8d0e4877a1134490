"""Settings as the words of a command line."""

import os
import re
import shlex

from jsal_core.settings import PARAMETERS, Settings, as_written


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def run_command(source: str, settings: Settings, *extra: str) -> str:
    """The `jsal run` line for these settings, quoted for this system's shell."""
    words = ["jsal", "run", f"./{source}" if source.startswith("-") else source, *extra]
    for name, parameter in PARAMETERS.items():
        value = getattr(settings, name)
        if settings.method in parameter.methods and value is not False:
            words += [flag(name)] if value is True else [flag(name), str(as_written(value))]
    if os.name == "nt":  # no Windows path holds a quote, and quoting keeps & and ^ plain
        return " ".join(w if re.fullmatch(r"[\w.:-]+", w) else f'"{w}"' for w in words)
    return shlex.join(words)
