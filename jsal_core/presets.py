"""Settings in TOML files, and the built-in ones."""

import os
import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomli_w

from .errors import SettingError, reason
from .runtime.files import write_atomically
from .settings import PARAMETERS, Settings, as_written, parameter_name, suggestion

VERSION = 1
_LARGEST_FILE = 64 * 1024

BUILT_IN = {
    "best": Settings(downscale=0.5, scales=3),
    "fast": Settings(downscale=0.1, scales=2),
    "fastest": Settings(method="patch", scales=1),
    "thesis": Settings(
        method="patch",
        samples=10,
        downscale=0.2,
        boundary=0.2,
        eigen_fraction=0.5,
        scales=3,
        max_side=0,
    ),
}


def load_preset(path: str | os.PathLike[str]) -> Settings:
    """Read a preset file, or a built-in preset by name. Missing settings take their defaults."""
    file = Path(path)
    if not file.is_file() and str(path).lower() in BUILT_IN:
        return BUILT_IN[str(path).lower()]
    try:
        if file.stat().st_size > _LARGEST_FILE:
            raise SettingError(f"too large for a preset (over {_LARGEST_FILE // 1024} kB)")
        return _from_table(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        raise SettingError(f"{path}: no such preset{suggestion(str(path), BUILT_IN)}") from None
    except UnicodeDecodeError:
        raise SettingError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        example = 'lines look like method = "patch" or downscale = 0.2'
        raise SettingError(f"{path}: not valid TOML: {error}; {example}") from None
    except (OSError, SettingError) as error:
        raise SettingError(f"{path}: {reason(error)}") from None


def save_preset(settings: Settings, path: str | os.PathLike[str]) -> None:
    """Write every setting, so that later changes of defaults do not affect it. Atomic."""
    values = {name: as_written(value) for name, value in asdict(settings).items()}
    write_atomically(Path(path), tomli_w.dumps({"version": VERSION, **values}).encode())


def _from_table(table: dict[str, Any]) -> Settings:
    version = next((table.pop(key) for key in list(table) if key.lower() == "version"), VERSION)
    if str(version).strip() not in {f"{VERSION}", f"{VERSION}.0"}:
        raise SettingError(f"preset version {version!r} is unknown; this JSAL reads {VERSION}")
    values: dict[str, Any] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            raise SettingError(f"a preset has no sections; remove the line [{key}]")
        name = parameter_name(key)
        if name in values:
            raise SettingError(f"{name} is given twice")
        values[name] = PARAMETERS[name].parse(name, value)
    if not values:
        raise SettingError("there is no setting in it")
    return Settings(**values)
