"""Every parameter, once. Sliders, flags, presets and validation are derived from this file."""

import difflib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from .errors import SettingError

METHOD_TITLES = {"fusion": "Fusion", "patch": "JSAL-patch", "pixel": "JSAL-pixel"}
METHOD_SUMMARIES = {
    "fusion": "Small trained networks that find each object.",
    "patch": "Patches that the border cannot reconstruct.",
    "pixel": "Colours that differ from the corners.",
}
METHODS = tuple(METHOD_TITLES)
BASELINE_TITLES = {
    "sr": "Spectral residual",
    "ft": "Frequency-tuned",
    "rcs": "Random centre-surround",
    "amc": "Absorbing Markov chain",
    "fine": "OpenCV fine-grained",
}
_THOROUGH = 0.5
AUTOMATIC = "auto"

Value = str | int | float | None


@dataclass(frozen=True)
class Parameter:
    """What one setting means and which values it takes."""

    label: str
    help: str
    symbol: str = ""
    kind: type = float
    low: float = 0
    high: float = 1
    step: float = 0.01  # of its slider
    slider_high: float | None = None  # where its slider ends, if short of `high`
    choices: tuple[str, ...] = ()
    sweep: tuple[Value, ...] = ()  # what the window's sweep tries
    methods: tuple[str, ...] = METHODS
    automatic: bool = False  # takes None, written "auto"
    shapes_box: bool = False  # acts on the box rather than on the map
    is_amount: bool = True  # a number whose size means something, so it suits a slider

    @property
    def thesis_method(self) -> str | None:
        """For one of the thesis's parameters, the method that it belongs to."""
        return self.methods[-1] if self.symbol else None

    @property
    def allowed(self) -> str:
        """The accepted values, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.kind is bool:
            return "true or false"
        noun = "a whole number" if self.kind is int else "a number"
        text = f"{noun} from {self.low} to {self.high}"
        return f"{text}, or {AUTOMATIC}" if self.automatic else text

    def check(self, name: str, value: object) -> Value:
        """Return `value` as this parameter's own type, or say what is allowed."""
        if value is None and self.automatic:
            return None
        if isinstance(value, str) and value in self.choices:
            return value
        if self.kind is bool and value in (False, True):
            return bool(value)
        if self.kind in (int, float) and isinstance(value, Real) and not isinstance(value, bool):
            number = int(value) if isinstance(value, Integral) else float(value)
            if self.low <= number <= self.high and self.kind(number) == number:
                return self.kind(number)
        hint = suggestion(str(value), self.choices)
        raise SettingError(f"{name} must be {self.allowed}, not {value!r}{hint}")

    def parse(self, name: str, value: object) -> Value:
        """Like `check`, for a value as a person typed it: any letter case, numbers as text."""
        if isinstance(value, str):
            value = value.strip().lower()
            if self.automatic and value == AUTOMATIC:
                return None
            if self.kind is bool and value in ("true", "false"):
                return value == "true"
            with suppress(ValueError):
                value = int(value) if value.isdecimal() else float(value)
        return self.check(name, value)


def _setting(default: Value, label: str, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"parameter": Parameter(label, help, **details)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The parameters of one analysis. Immutable: vary it with `dataclasses.replace`."""

    method: str = _setting(
        "fusion",
        "Method",
        "fusion finds objects best; patch and pixel are the thesis's two maps, and faster.",
        kind=str,
        choices=METHODS,
        sweep=METHODS,
    )
    samples: int = _setting(
        10,
        "Samples",
        "Border pixels that each pixel is compared with. More is smoother and slower.",
        symbol="|Ω_s|",
        kind=int,
        low=1,
        high=100,
        sweep=(1, 3, 10, 30, 100),
        methods=("pixel",),
    )
    downscale: float = _setting(
        0.2,
        "Downscale",
        "Size of the small image that saliency is estimated on. Larger keeps small objects and "
        "is slower.",
        symbol="D",
        low=0.02,
        sweep=(0.05, 0.1, 0.2, 0.5, 1.0),
        methods=("fusion", "pixel"),
    )
    boundary: float = _setting(
        0.2,
        "Boundary",
        "Fraction of each side that is sampled as background. Too high, and samples include "
        "the object; 0.5 is the whole picture.",
        symbol="B",
        low=0.01,
        high=0.5,
        sweep=(0.05, 0.1, 0.2, 0.3, 0.5),
        methods=("pixel",),
    )
    eigen_fraction: float = _setting(
        0.5,
        "Eigen-patches",
        "Fraction of the border's principal components kept. Higher values model more "
        "background variation. Too high, and the object is treated as background.",
        symbol="f_eig",
        low=0.05,
        sweep=(0.1, 0.3, 0.5, 0.7, 0.9),
        methods=("patch",),
    )
    scales: int = _setting(
        3,
        "Scales",
        "How far the edge-aware upsampling goes. Higher follows outlines closer and is slower.",
        symbol="n_s",
        kind=int,
        low=1,
        high=4,
        sweep=(1, 2, 3, 4),
        methods=("fusion", "patch"),
    )
    max_side: int = _setting(
        640,
        "Longest side",
        "The frame is shrunk to this many pixels first; 0 keeps it whole. Larger is sharper "
        "and slower.",
        kind=int,
        high=16384,
        slider_high=1920,
        sweep=(160, 320, 640, 1280),
        methods=("pixel",),
    )
    seed: int = _setting(
        0,
        "Seed",
        "Chooses the random samples. The same seed gives the same map.",
        kind=int,
        high=2**31 - 1,
        is_amount=False,
        methods=("pixel",),
    )
    moving_only: bool = _setting(
        False,
        "Moving only",
        "Report and map only what has been seen to move. A still picture then has nothing.",
        kind=bool,
        methods=("fusion",),
    )
    threshold: float | None = _setting(
        None,
        "Threshold",
        "Saliency above which a pixel belongs to an object. Higher gives tighter boxes, and "
        "may split an object.",
        automatic=True,
        sweep=(0.2, 0.35, 0.5, 0.65, 0.8),
        shapes_box=True,
    )
    min_area: float = _setting(
        0.0004,
        "Smallest object",
        "Regions under this fraction of the frame are ignored: specks, but also far objects.",
        step=0.001,
        slider_high=0.2,
        shapes_box=True,
    )
    smoothing: float = _setting(
        0.5,
        "Smoothing",
        "How firmly boxes are steadied between frames. Higher is calmer and slower to react.",
        shapes_box=True,
    )

    @cached_property
    def of_map(self) -> tuple[Value, ...]:
        """The values that this method's map depends on."""
        own = (n for n, p in PARAMETERS.items() if self.method in p.methods and not p.shapes_box)
        return tuple(getattr(self, name) for name in own)

    @property
    def of_objects(self) -> tuple[Value, ...]:
        """Likewise, for the objects that are found in that map."""
        return *self.of_map, self.threshold, self.min_area

    @property
    def is_thorough(self) -> bool:
        """Whether D is so high that fusion makes every frame a key frame, and looks twice."""
        return self.downscale >= _THOROUGH

    @property
    def reports_only_movers(self) -> bool:
        return self.moving_only and self.method in PARAMETERS["moving_only"].methods

    def __post_init__(self) -> None:
        for name, parameter in PARAMETERS.items():
            object.__setattr__(self, name, parameter.check(name, getattr(self, name)))


PARAMETERS: dict[str, Parameter] = {f.name: f.metadata["parameter"] for f in fields(Settings)}


def sweep(settings: Settings, name: str, values: Sequence[Value]) -> list[Settings]:
    changes: list[dict[str, Any]] = [{name: value} for value in values]
    return [replace(settings, **change) for change in changes]


def as_written(value: Value) -> str | int | float:
    """A value as flags, presets and labels spell it: the reverse of `Parameter.parse`."""
    return AUTOMATIC if value is None else value


def parameter_name(typed: str) -> str:
    """The setting that a person means by `typed`: "Eigen-Fraction" is "eigen_fraction"."""
    name = typed.strip().lower().replace("-", "_")
    if name not in PARAMETERS:
        hint = suggestion(name, PARAMETERS) or f"; the settings are {', '.join(PARAMETERS)}"
        raise SettingError(f"unknown setting {typed!r}{hint}")
    return name


def parse_values(name: str, text: str) -> list[Value]:
    """Values of one setting, as a person typed them: with commas, spaces or both between."""
    words = text.replace(",", " ").split() or [text]
    return [PARAMETERS[name].parse(name, word) for word in words]


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of an error message, offering the nearest known word if one is near."""
    nearest = difflib.get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f"; did you mean {nearest[0]!r}?" if nearest else ""
