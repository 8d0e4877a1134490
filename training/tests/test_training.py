"""A few steps of everything, on made-up data. They need the `training` group of dependencies."""

import json
import shutil

import numpy as np
import pytest
import torch

from jsal_core import Locator, networks
from samples import scene
from training import loop, motion, shipping
from training.appearance import AppearanceNetwork
from training.close_up import CloseUpNetwork
from training.data import Data
from training.export import disagreement, load
from training.run import STEPS, Run, parts_of

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation")  # in pycocotools


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(motion, "_BATCH", 2)
    monkeypatch.setattr(motion, "_CLIP_FRAMES", (6,))
    monkeypatch.setattr("training.appearance._BATCH", 4)


def all_parts():
    appearance = AppearanceNetwork()
    for network in (appearance, motion.MotionNetwork(), CloseUpNetwork(appearance)):
        yield from parts_of(network)


def test_ncnn_gives_what_pytorch_does_with_the_shipped_weights():
    for module, example, shipped in all_parts():
        assert disagreement(module, example, shipped) > 0.1
        load(module, example, shipped)
        other_size = tuple(torch.cat((planes, planes.flip(2)), 2) for planes in example)
        assert disagreement(module, other_size, shipped) < 0.005


def test_a_run_makes_weights_that_the_library_can_use_and_records_itself(data):
    weights = Run(data, data / "run", True, "cpu").train(dict.fromkeys(STEPS, 2))
    record = json.loads((weights / shipping.RECORD).read_bytes())
    for name in STEPS:
        assert record[name][-1]["steps"] == 2 and np.isfinite(
            record[name][-1]["last validation"]["loss"]
        )
    for file in weights.glob("*.bin"):
        assert file.read_bytes() != (networks.FOLDER / file.name).read_bytes()
    for module, example, shipped in all_parts():  # which fails unless a further run could start
        load(module, example, networks.Network(shipped.name, weights))
    try:
        networks.read_from(weights)
        assert Locator().update(scene()).mask[90, 96]
    finally:
        networks.read_from(networks.FOLDER)


def test_a_resumed_motion_run_ends_with_the_same_weights(data, monkeypatch):
    def trained(folder, until=None):
        torch.manual_seed(0)
        network = motion.MotionNetwork()
        batches = motion.MotionBatches(network, AppearanceNetwork(), Data(data), 0.5, 0.1)
        folder.mkdir(exist_ok=True)
        loop.train(network, loop.Stage("motion", 4, 0.1, batches.loss, dict), folder, until)
        return torch.nn.utils.parameters_to_vector(network.parameters())

    for module in (loop, motion):
        monkeypatch.setattr(module, "SAVE_EVERY", 2)
    halfway = trained(data / "resumed", until=2)
    assert torch.equal(whole := trained(data / "whole"), trained(data / "resumed"))
    assert not torch.equal(whole, halfway)


@pytest.mark.parametrize(("score", "is_shipped"), [(0.8, True), (0.7, False)])
def test_weights_are_shipped_only_if_they_score_no_worse(tmp_path, monkeypatch, score, is_shipped):
    old, new = (
        shutil.copytree(networks.FOLDER, tmp_path / n, ignore=shutil.ignore_patterns("__*"))
        for n in "ab"
    )
    (new / "motion.bin").write_bytes(b"new")

    def scores(data, settings):
        return {"J": score if networks.MOTION.weights.parent == new else 0.75}

    monkeypatch.setattr(shipping, "SETS", {"videos": scores})
    assert shipping.ship(new, old, tmp_path) == ([] if is_shipped else ["videos J"])
    assert ((old / "motion.bin").read_bytes() == b"new") == is_shipped
