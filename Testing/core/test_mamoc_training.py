import re
import subprocess
import sys
from dataclasses import replace
from itertools import count, islice
from types import SimpleNamespace

import numpy as np
import pytest
import pytorch_optimizer
import torch

from mrmotion import MRMotionError, save_scan
from mrmotion.mamoc.config import Inference, NetworkConfig
from mrmotion.mamoc.model_file import Model, load_model, save_model
from mrmotion.mamoc.network import Mamoc
from mrmotion.scans.head import examine
from mrmotion.training import corpus, loop, objective, simulated_pairs
from mrmotion.training.anatomy import Anatomy
from mrmotion.training.lesions import random_lesions
from mrmotion.training.pair import Pair
from mrmotion.training.patches import layered, random_batch, source
from mrmotion.training.processes import Process
from mrmotion.training.recipe import Phase, load_recipe
from mrmotion.training.stream import Examples, Stream
from mrmotion.training.unrest import ghosts
from mrmotion.training.vnet import BASELINE_NETWORKS

PHASE = Phase(steps=40, batch=2, patch=(32, 8, 8), learning_rate=5e-3, masked=0.2, real=1, validate_every=10)
TINY = """
base = "shipped"
network = { width = 16, stages = 1, unet_widths = [16] }
pretrain = { steps = 2, batch = 1, patch = [32, 8, 8] }
finetune = { steps = 2, batch = 1, patch = [32, 8, 8], real = 1.0 }
finish = { steps = 1, batch = 1, patch = [32, 8, 8], real = 1.0 }
"""


@pytest.fixture(scope="module")
def rippled():
    still = np.ones((48, 16, 16), "f4")
    return Pair(still + 0.05 * np.sin(np.arange(48, dtype="f4"))[:, None, None], still, still > 0)


def patch_of(pair, shape):
    return random_batch(np.random.default_rng(0), [source(*layered(pair), torch.device("cpu"))], shape)


def train(pair, folder, phase=PHASE):
    torch.manual_seed(0)
    model = Model(Mamoc(NetworkConfig(width=16, stages=1, unet_widths=(16,))), Inference())
    data = {"training": Examples([], [pair]), "validation": Examples([], [pair])}
    return loop.train_phase(
        model, "finetune", phase, folder=folder, process=Process(torch.device("cpu")), **data
    )


def test_training_learns_and_resumes_exactly(rippled, tmp_path, monkeypatch):
    whole = train(rippled, tmp_path / "whole").network
    batch = patch_of(rippled, PHASE.patch)
    assert objective.gain(whole(batch.moved, batch.survey), batch) > 1

    rate = objective.learning_rate
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(objective, "learning_rate", lambda step, phase: rate(step, phase) / (step != 25))
        train(rippled, tmp_path / "killed")
    resumed = train(rippled, tmp_path / "killed").network
    assert all(map(torch.equal, whole.parameters(), resumed.parameters()))
    with pytest.raises(MRMotionError, match="another recipe"):
        train(rippled, tmp_path / "killed", replace(PHASE, learning_rate=1e-3))


def test_a_run_saved_before_a_recipe_key_existed_goes_on(rippled, tmp_path):
    phase = replace(PHASE, steps=2)
    whole = train(rippled, tmp_path, phase).network
    state = torch.load(tmp_path / "checkpoint.pt")
    keys = "lesions|stakes|diverse|spots|varied|pose_terms|sensing"
    older, removed = re.subn(rf"'({keys})': [^,]+, ", "", state["run"])
    assert removed == 7
    torch.save(state | {"run": older}, tmp_path / "checkpoint.pt")
    assert all(map(torch.equal, whole.parameters(), train(rippled, tmp_path, phase).network.parameters()))
    with pytest.raises(MRMotionError, match="another recipe"):
        train(rippled, tmp_path, replace(phase, lesions=0.1))


def test_a_checkpoint_of_version_1_goes_on_from_its_weights(rippled, tmp_path, monkeypatch):
    rate = objective.learning_rate
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(loop, "CHECKPOINT_VERSION", 1)
        patch.setattr(objective, "Soap", pytorch_optimizer.SOAP)
        patch.setattr(objective, "learning_rate", lambda step, phase: rate(step, phase) / (step != 35))
        train(rippled, tmp_path)
    saved, steps = torch.load(tmp_path / "checkpoint.pt")["network"], []
    monkeypatch.setattr(objective, "learning_rate", lambda step, phase: steps.append(step) or 0.0)
    resumed = train(rippled, tmp_path).network.state_dict()
    assert steps == list(range(30, 40))
    assert all(torch.equal(saved[name], resumed[name]) for name in saved)


def test_a_run_that_diverges_says_so_and_saves_nothing(rippled, tmp_path):
    with pytest.raises(MRMotionError, match="diverged"):
        train(replace(rippled, still=rippled.still * np.nan), tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["tensorboard"]


@pytest.mark.parametrize("workers", [0, 2])
def test_a_steps_batch_depends_on_neither_the_start_nor_the_workers(rippled, workers):
    phase = replace(PHASE, varied=0.7, reuse=2, pool=3)
    stream, cpu = Stream(Examples([], [rippled]), phase, block=2, motion=True), torch.device("cpu")
    whole = [batch for batch, _ in islice(stream.batches(cpu), 8)]
    rest = [batch for batch, _ in islice(stream.batches(cpu, start=5, workers=workers), 3)]
    assert all(all(map(torch.equal, *both)) for both in zip(whole[5:], rest, strict=True))
    assert not torch.equal(rest[0].moved, rest[1].moved)


def test_fading_a_lesion_costs_more_than_the_same_error_elsewhere(rippled):
    lesions = np.zeros_like(rippled.still)
    lesions[10:15, 4:9, 4:9] = lesions[30:35, 4:9, 4:9] = -0.2
    pair = Pair(rippled.moved + lesions, rippled.still + lesions, rippled.brain, lesions)
    batch = patch_of(pair, lesions.shape)
    error = -0.4 * batch.lesions * (batch.labels == 1)
    faded, elsewhere = batch.still + error, batch.still + error.roll(8, 1)
    assert objective.fading(faded, batch)[:, :3].tolist() == [pytest.approx([0, 0.4, 0], abs=0.01)]
    plain, careful = (
        [objective.loss(each, batch, phase).item() for each in (faded, elsewhere)]
        for phase in (PHASE, replace(PHASE, lesions=1.0))
    )
    assert plain[0] == pytest.approx(plain[1]) == careful[1]
    assert careful[0] > careful[1] + 0.1


def test_fading_a_lesion_costs_more_in_heavy_damage_up_to_a_limit(rippled):
    lesions = np.zeros_like(rippled.still)
    lesions[10:15, 4:9, 4:9] = -0.2
    still = rippled.still + lesions

    def charge(damage, **keys):
        batch = patch_of(Pair(still + damage, still, rippled.brain, lesions), lesions.shape)
        faded = batch.still - 0.4 * batch.lesions
        charged, free = (objective.loss(faded, batch, replace(PHASE, lesions=n, **keys)) for n in (1, 0))
        return (charged - free).item()

    shares = [charge(damage, stakes=4) / charge(0.01) for damage in (0.03, 0.06, 0.08, 0.2)]
    assert shares == pytest.approx([1, 2.25, 4, 4], rel=0.02)
    assert charge(0.2) == pytest.approx(charge(0.01), rel=0.02)


@pytest.mark.parametrize("diverse", [False, True])
def test_only_diverse_lesions_lie_in_grey_matter_and_none_outside_the_tissues(diverse):
    image = np.repeat(np.array([1, 0.6, 0.2, 1], "f4"), 48)[:, None, None] * np.ones((48, 48), "f4")
    brain, rng = np.indices(image.shape)[0] < 144, np.random.default_rng(0)
    contrast = np.array([random_lesions(rng, image, brain, np.ones(3), diverse) for _ in range(4)]) / image
    white, grey = contrast[:, :36], contrast[:, 60:96]
    assert white.min() < -0.15 and white.max() > 0.15
    assert (grey.min() < -0.15 and grey.max() > 0.6) if diverse else not grey.any()
    assert not contrast[:, 108:].any()


def test_an_error_of_a_lesions_size_costs_more_than_as_much_grain(rippled):
    batch = patch_of(rippled, rippled.still.shape)
    spot = torch.zeros_like(batch.still)
    spot[:, 20:24, 4:8, 4:8] = 0.2
    grain = spot * torch.from_numpy((-1.0) ** np.indices(spot.shape).sum(axis=0)).float()
    plain, careful = (
        [objective.loss(batch.still + each, batch, phase).item() for each in (spot, grain)]
        for phase in (PHASE, replace(PHASE, spots=0.5))
    )
    assert plain[0] == pytest.approx(plain[1])
    assert careful[0] > careful[1] + 0.1


def test_a_patch_with_little_brain_counts_for_little(rippled):
    rim = rippled.brain & (np.indices(rippled.brain.shape)[1] < 2)
    whole, little = (patch_of(replace(rippled, brain=brain), rim.shape) for brain in (rippled.brain, rim))
    assert 0 < objective.gain(little.still, little) < 0.3 * objective.gain(whole.still, whole)


def test_ghosts_stay_in_the_lines_of_their_source():
    image = np.zeros((12, 64, 12), "c8")
    image[:6, 20:30] = 1
    slab = SimpleNamespace(spacing=np.full(3, 8.0), fat=np.ones(image.shape, "f4"))
    ghost = np.abs(ghosts(np.random.default_rng(0), image, slab, 1, np.sin(np.arange(50.0))))
    assert ghost[:6, 40:].max() > 1e-3
    assert not ghost[6:].any()


def test_a_timed_phase_stops_when_its_minutes_are_up(rippled, tmp_path, monkeypatch):
    rates, rate = [], objective.learning_rate
    monkeypatch.setattr(objective, "learning_rate", lambda *given: rates.append(rate(*given)) or rates[-1])
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=count().__next__))  # a second a step
    phase = replace(PHASE, steps=3, minutes=0.75, validate_every=100)
    assert train(rippled, tmp_path, phase).history[-1]["steps"] == 45
    assert rates[-1] < max(rates) / 10
    assert train(rippled, tmp_path, phase).history[-1]["steps"] == len(rates) == 45


def test_a_v_net_loads_as_a_baseline_only(tmp_path):
    recipe, image = load_recipe("vnet"), torch.rand(2, 32, 16, 16)
    network = BASELINE_NETWORKS[recipe.architecture](recipe.network)
    assert torch.equal(network(image), image)
    torch.nn.init.ones_(network.unet.out_tr.conv2.weight)
    save_model(Model(network, recipe.inference, architecture="vnet"), tmp_path / "v.safetensors")
    loaded = load_model(tmp_path / "v.safetensors", BASELINE_NETWORKS).network
    assert torch.allclose(loaded(image), network.eval()(image))
    assert not torch.allclose(loaded(image), image)
    with pytest.raises(MRMotionError, match="is a baseline"):
        load_model(tmp_path / "v.safetensors")


def test_w_g2l_art_is_the_papers_network_without_masks_gate_or_real_pairs():
    paper, baseline = load_recipe("paper"), load_recipe("w-g2l-art")
    assert baseline.network == replace(paper.network, gate=False, block=baseline.network.block)
    assert [(phase.masked, phase.real) for phase in baseline.phases.values()] == [(0, 0)]


def test_processes_begin_with_their_own_scans_and_end_with_the_same_list(tmp_path):
    made = []
    tasks = {name: (name, lambda name=name: made.append(name) or {}) for name in "abcde"}
    second, first = (corpus._made(tmp_path, tasks, Process(torch.device("cpu"), rank, 2)) for rank in (1, 0))
    assert made == list("bdace")
    assert list(second.items()) == list(first.items()) and list(first) == list("abcde")


def test_two_processes_take_a_table_through_every_phase(small_head, small_moved_head, tmp_path):
    save_scan(small_head, tmp_path / "still.nii")
    save_scan(small_moved_head, tmp_path / "moved.nii")
    (tmp_path / "scans.csv").write_text("path,rating,person\nstill.nii,1,a\nmoved.nii,2,a\n")
    (tmp_path / "tiny.toml").write_text(TINY)
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    recipe = load_recipe(tmp_path / "tiny.toml")
    save_model(Model(Mamoc(recipe.network), recipe.inference), tmp_path / "first.safetensors")
    command = ["-m", "--", "mrmotion", "train", "mamoc", "scans.csv", "-o", "run", "--recipe", "tiny.toml"]
    options = ["--start", "first.safetensors", "--device", "cpu", "--workers", "1"]
    subprocess.run([*launcher, *command, *options], cwd=tmp_path, check=True, timeout=400)
    history = load_model(tmp_path / "run" / "finish" / "last.safetensors").history
    assert [(r["phase"], r["heads"], r["pairs"], r["processes"]) for r in history] == [
        (name, 1, 1, 2) for name in ("pretrain", "finetune", "finish")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[finetune]\nstpes = 3", "stpes"),
        ("[finetune]\npatch = [30, 8, 8]", "multiples of 8"),
        ("[finetune]\nreal = 2", "between 0 and 1"),
        ("[finish]\nstakes = 0.5", "stakes must be at least 1"),
        ("[finetuning]\nsteps = 3", "finetuning"),
    ],
)
def test_a_wrong_recipe_says_what_is_wrong(text, cause, tmp_path):
    (tmp_path / "recipe.toml").write_text(f'base = "shipped"\n{text}')
    with pytest.raises(MRMotionError, match=cause):
        load_recipe(tmp_path / "recipe.toml")


def test_a_target_is_softened_only_when_resampled_and_moved(small_head, monkeypatch):
    heads = [Anatomy(examine(small_head))]

    def targets(softening, motion):
        monkeypatch.setattr(simulated_pairs, "SOFTENING", softening)
        rngs = map(np.random.default_rng, range(6))
        return [simulated_pairs.simulated_pair(rng, heads, motion=motion, voxel_size=2).still for rng in rngs]

    softening = simulated_pairs.SOFTENING
    assert all(map(np.array_equal, targets(0, False), targets(softening, False)))
    plain, soft = (np.array([np.diff(each).std() for each in targets(size, True)]) for size in (0, softening))
    assert (soft <= plain).all() and (soft == plain).any() and (soft < 0.99 * plain).any()


@pytest.mark.parametrize("real", [0, 1])
def test_a_recipes_diverse_lesions_reach_simulated_and_varied_pairs(real, small_head, rippled):
    examples = Examples([Anatomy(examine(small_head))], [rippled], voxel_size=2)
    plain, diverse = (
        Stream(examples, replace(PHASE, real=real, varied=1, diverse=each), block=2, motion=False)[0][0]
        for each in (False, True)
    )
    assert not torch.equal(plain, diverse)


def test_ruinous_motion_is_learned_from_but_its_lesions_are_not(small_head, monkeypatch):
    heads = [Anatomy(examine(small_head))]
    monkeypatch.setattr(simulated_pairs, "MOTIONS", {"drift": (1, 5, 20)})
    pairs = [simulated_pairs.simulated_pair(np.random.default_rng(n), heads, voxel_size=2) for n in range(5)]
    ruined = [np.std((pair.moved - pair.still)[pair.brain]) > 0.1 for pair in pairs]
    assert any(ruined) and not all(ruined)
    assert ruined == [pair.lesions is None for pair in pairs]
