"""How far a job has come."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..errors import OutputError


@dataclass
class Progress:
    total: int | None = None  # frames expected; an estimate for video, unknown for a camera
    written: int = 0
    last: str = ""  # the last frame or source written, in words
    problems: list[str] = field(default_factory=list)  # one line each
    notices: list[str] = field(default_factory=list)  # likewise, but nothing went wrong
    cancelled: bool = False
    is_live: bool = False  # the source has no end, so cancelling is how the job is meant to stop

    @property
    def is_complete(self) -> bool:
        return not self.problems and (self.is_live or not self.cancelled)

    @property
    def reached(self) -> str:
        return f"stopped after {self.last}" if self.last else "no frame was written"

    def add_problem(self, error: Exception) -> None:
        self.problems.append(str(error))

    def settle(self, replace_old: Callable[[bool], Iterable[str]]) -> None:
        """Tell the outputs whether the work is complete, and note what they say."""
        try:
            self.notices += replace_old(self.is_complete and self.written > 0)
        except OutputError as error:
            self.add_problem(error)
