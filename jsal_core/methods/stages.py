"""A record of the pipeline's intermediate pictures, kept only on request."""

from typing import Any

from numpy.typing import NDArray

# Title to picture, in pipeline order: BGR pictures, or one-channel maps of any range.
Stages = dict[str, NDArray[Any]]

SAMPLED_INPUT = "Shrunk input"  # the picture that JSAL-pixel draws its samples from
SHEETS = ("Eigen-patches",)  # stages that do not lie over the picture


def record(stages: Stages | None, title: str, picture: NDArray[Any]) -> None:
    if stages is not None:
        stages[title] = picture.copy()
