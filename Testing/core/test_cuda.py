"""What only a CUDA device runs. These need no files, so that they can be run wherever there is one."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from mrmotion.mamoc.config import NetworkConfig
from mrmotion.mamoc.model_file import load_model
from mrmotion.mamoc.network import Mamoc
from mrmotion.mamoc.prediction import predict
from mrmotion.training.learner import Learner
from mrmotion.training.pair import Pair
from mrmotion.training.processes import Process
from mrmotion.training.recipe import Phase
from mrmotion.training.stream import Examples, Stream

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def rippled(shape):
    still = 1 + 0.02 * np.random.default_rng(0).standard_normal(shape, "f4")
    return Pair(still + 0.05 * np.sin(np.arange(shape[0], dtype="f4"))[:, None, None], still, still > 0)


@pytest.mark.parametrize(("passes", "keep"), [(1, 1.0), (3, 0.9)])
def test_cuda_predicts_what_the_cpu_does(passes, keep):
    network, image = load_model().network, torch.from_numpy(rippled((64, 40, 48)).moved)
    options = {"passes": passes, "keep": keep, "hidden_vote": 0.02}
    cpu, cuda = (
        predict(network.to(device), image.to(device), torch.ones_like(image, device=device), **options)[
            0
        ].cpu()
        for device in ("cpu", "cuda")
    )
    assert (cuda - cpu).std() < 0.05 * cpu.std()


def test_replayed_steps_learn_what_plain_ones_do():
    phase = Phase(steps=30, batch=2, patch=(32, 8, 8), learning_rate=3e-3, masked=0.3, real=1)
    device = torch.device("cuda")

    def losses(phase):
        torch.manual_seed(0)
        network = Mamoc(NetworkConfig(width=16, stages=1, unet_widths=(16,)))
        learner = Learner(network, phase, Process(device))
        batches = Stream(Examples([], [rippled((48, 16, 16))]), phase, block=2, motion=True).batches(device)
        with torch.compiler.set_stance("force_eager"):
            return [learner.step(*next(batches), phase.learning_rate).item() for _ in range(phase.steps)]

    plain = losses(phase)
    assert min(plain) < plain[0] - 0.5
    assert losses(replace(phase, compile=True)) == pytest.approx(plain, abs=0.1)
