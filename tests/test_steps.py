"""Work that is done ahead of a frame's turn."""

from jsal_core import Locator, Settings, steps
from jsal_core.methods.fusion.appearance import Appearance
from samples import scene


def test_a_steady_video_has_its_network_runs_anticipated_and_none_is_wasted(monkeypatch):
    def counted(small):
        runs.append(small)
        return run(small)

    def estimate_while_the_reader_is_idle(*arguments):
        while backlog.anticipate():
            early.append(runs[-1])
        return estimate(*arguments)

    run, estimate, runs, early = Appearance.of, steps.estimate, [], []
    monkeypatch.setattr(Appearance, "of", counted)
    locator, backlog = Locator(), steps.Backlog(None, keep_stages=False)
    for index in range(40):
        locator.update(scene(index), index / 25)
        backlog.add(steps.prepare(scene(index), index / 25, Settings(), None))
    needed = len(runs)

    runs.clear()
    monkeypatch.setattr(steps, "estimate", estimate_while_the_reader_is_idle)
    for _ in range(40):
        backlog.estimate_next()
    assert len(runs) == needed
    assert len(early) == needed - 2  # the first two frames have nothing before them to go by
