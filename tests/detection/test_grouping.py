"""From votes to objects, on made-up answers."""

import numpy as np

from jsal_core.detection.close_up import Answer
from jsal_core.detection.grouping import objects_in

SIDE = 32  # cells of votes


def answer(*parts, person=-3.0):
    """Each part is the columns that it covers, and the (left, right) that they vote for."""
    log_odds, boxes = np.full((SIDE, SIDE), -6, np.float32), np.zeros((4, SIDE, SIDE), np.float32)
    for columns, (left, right) in parts:
        log_odds[4:28, columns] = 6
        boxes[:, :, columns] = np.reshape((left, 4, right, 28), (4, 1, 1)) / SIDE
    plain = np.ones((SIDE, SIDE), np.float32)
    return Answer(log_odds.repeat(2, 0).repeat(2, 1), boxes, -plain, plain, person * plain, 1)


def columns(groups):
    return sorted(tuple(np.flatnonzero(one.log_odds[32] > 0)[[0, -1]] // 2) for one in groups)


def test_cells_that_touch_but_vote_apart_are_two_objects():
    groups = objects_in(answer((np.s_[4:14], (4, 16)), (np.s_[14:26], (14, 26))))
    assert columns(groups) == [(4, 13), (14, 25)]
    assert not ((groups[0].log_odds > 0) & (groups[1].log_odds > 0)).any()


def test_votes_that_drift_along_a_long_object_are_one():
    drifting = ((np.s_[x : x + 1], (x - 9, x + 9)) for x in range(2, 30))
    assert columns(objects_in(answer(*drifting))) == [(2, 29)]


def test_parts_on_either_side_of_a_post_are_one():
    assert len(objects_in(answer((np.s_[4:12], (2, 22)), (np.s_[15:26], (8, 28))))) == 1


def test_people_are_split_on_less_evidence_than_other_things():
    parts = (np.s_[4:15], (2, 22)), (np.s_[15:26], (8, 28))
    assert [len(objects_in(answer(*parts, person=odds))) for odds in (-3, 3)] == [1, 2]


def test_a_speck_that_votes_for_nothing_near_is_left_out():
    speck = answer((np.s_[4:14], (4, 14)), (np.s_[28:29], (24, 32)))
    speck.log_odds[:28, 50:] = speck.log_odds[32:, 50:] = -6
    (group,) = objects_in(speck)
    assert (group.log_odds[:, 50:] < 0).all() and not objects_in(answer())
