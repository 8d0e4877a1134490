import gc
import threading
import time
import weakref
from contextlib import closing
from itertools import count, islice

import pytest

from jsal_core.errors import Cancelled
from jsal_core.runtime.threads import check_stop, parallel_map, read_ahead, stopping_on


def test_an_error_arrives_after_the_items_before_it():
    def failing():
        yield from range(5)
        raise KeyError("lost")

    items = []
    with pytest.raises(KeyError, match="lost"):
        items.extend(read_ahead(failing()))
    assert items == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("threaded", [read_ahead, lambda items: parallel_map(int, items, 2)])
def test_it_runs_only_a_little_ahead(threaded):
    made = count()
    with closing(threaded(next(made) for _ in count())) as items:
        assert list(islice(items, 10)) == list(range(10))
        time.sleep(0.05)
    assert next(made) <= 14


def test_closing_frees_the_items_without_the_garbage_collector():
    class Item:
        def __init__(self):
            alive.add(self)

    alive = weakref.WeakSet()
    gc.disable()
    try:
        with closing(read_ahead(Item() for _ in count())) as items:
            next(items)
        assert not alive
    finally:
        gc.enable()


def test_cancelling_reaches_work_that_is_under_way():
    def endless(_):
        while True:
            cancel.set()
            check_stop()
            time.sleep(0.001)

    cancel = threading.Event()
    with pytest.raises(Cancelled), stopping_on(cancel):
        list(parallel_map(endless, range(9)))


def test_reading_ahead_can_be_stopped_though_it_never_has_to_wait():
    stop, taken = threading.Event(), []
    with pytest.raises(Cancelled), stopping_on(stop):
        for item in read_ahead(number for number in range(100)):
            taken.append(item)
            stop.set()
    assert taken == [0]
