"""Following the selected thing, in the background, to the frames that the window jumps to."""

import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing

from jsal_core.errors import JsalError
from jsal_core.following.follower import Sighting
from jsal_core.locator import Locator
from jsal_core.media.frame import Source
from jsal_core.propagation import Sightings, propagate
from jsal_core.runtime.threads import check_stop

from .request import Request

_AHEAD = 30  # frames beyond the one that is asked for, so that play need not wait


class Propagator:
    """It works only as far as it is asked to. Every method may be called from any thread."""

    def __init__(self, source: Source, on_reached: Callable[[], None]) -> None:
        self._source, self._on_reached = source, on_reached
        self._changed = threading.Condition()
        self._request = Request()
        self._sightings: Sightings | None = None  # for that request
        self._wanted: int | None = None
        self._awaited: int | None = None

    def sighting_at(self, request: Request, index: int) -> Sighting | None:
        """None if it is not known yet. `on_reached` is called when it is."""
        if not self._source.is_timed:
            return Sighting()
        with self._changed:
            if (request.selections, request.roi) != (self._request.selections, self._request.roi):
                self._request, self._sightings = request, None
            sighting = self._sightings.get(index) if self._sightings else None
            self._wanted, self._awaited = index, None if sighting else index
            self._changed.notify_all()
        return sighting

    def run(self, on_error: Callable[[Exception], None]) -> None:
        """Until the thread is asked to stop."""
        while True:
            with ExitStack() as stack:
                with self._changed:
                    self._wait_for(lambda: self._wanted is not None)
                    request = self._request
                    sightings = self._sightings = stack.enter_context(closing(Sightings()))
                stack.callback(self._forget, sightings)
                self._serve(request, sightings, stack, on_error)

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _serve(
        self,
        request: Request,
        sightings: Sightings,
        stack: ExitStack,
        on_error: Callable[[Exception], None],
    ) -> None:
        """Until there are other selections."""
        first = request.selections[0].frame
        passes: dict[int, Generator[tuple[int, Sighting]]] = {}
        for step in (-1, 1):
            locator = Locator(request.settings, roi=request.roi)
            found = propagate(self._source, locator, request.selections, backwards=step < 0)
            passes[step] = stack.enter_context(closing(found))
        reached: dict[int, float] = {-1: first, 1: first}

        def due() -> int:
            """The direction that has not come far enough, or 0."""
            wanted = self._wanted or 0
            return -1 if wanted < reached[-1] else int(first < wanted > reached[1] - _AHEAD)

        while True:
            with self._changed:
                self._wait_for(lambda: self._sightings is not sightings or due())
                if self._sightings is not sightings:
                    return
                step = due()
            try:
                reached[step], sighting = next(passes[step])
                sightings.add(int(reached[step]), sighting)
            except (StopIteration, JsalError) as error:
                reached[step] = step * float("inf")
                if isinstance(error, JsalError):
                    on_error(error)
            if reached[step] == self._awaited:
                self._on_reached()

    def _wait_for(self, condition: Callable[[], object]) -> None:
        check_stop()
        while not condition():
            self._changed.wait()
            check_stop()

    def _forget(self, sightings: Sightings) -> None:
        with self._changed:
            if self._sightings is sightings:
                self._sightings = None
