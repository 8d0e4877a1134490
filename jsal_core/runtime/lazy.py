"""A value that is computed once, by whichever thread first needs it."""

import threading
from collections.abc import Callable
from functools import partial


class Lazy[Value]:
    """Call it for the value. After that it no longer holds what the value was computed from."""

    def __init__(self, compute: Callable[[], Value]) -> None:
        self._compute: Callable[[], Value] | None = compute
        self._lock = threading.Lock()

    def __call__(self) -> Value:
        with self._lock:
            if self._compute is not None:
                self._value, self._compute = self._compute(), None
        return self._value

    @property
    def is_computed(self) -> bool:
        return self._compute is None

    def __reduce__(self) -> tuple[object, ...]:
        """Pickled and copied as its value, since a lock cannot be."""
        return Lazy, (partial(_same, self()),)


def _same[Value](value: Value) -> Value:
    return value
