import json
import math
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st

from mrmotion import MRMotionError, Scan
from mrmotion.mamoc import prediction, slabs, spectra
from mrmotion.mamoc.alignment import rigid_part
from mrmotion.mamoc.config import Inference, NetworkConfig
from mrmotion.mamoc.frame import Frame
from mrmotion.mamoc.g2l import WindowAttention
from mrmotion.mamoc.masking import visible_voxels
from mrmotion.mamoc.model_file import Model, load_model, save_model
from mrmotion.mamoc.network import Mamoc
from mrmotion.mamoc.prediction import predict
from mrmotion.mamoc.result import SHIPPED_MODEL
from mrmotion.mamoc.spots import sparing_spots, without_new_dots, without_new_spots
from mrmotion.mamoc.tokens import fold, fold_images, unfold, unfold_images
from mrmotion.measures.dots import Dots
from mrmotion.scans.geometry import smooth
from mrmotion.scans.head import Head
from mrmotion.training.recipe import load_recipe


@pytest.fixture(scope="module")
def shipped():
    return load_model()


@pytest.fixture
def image():
    return 0.5 + torch.rand(1, 32, 16, 16, generator=torch.Generator().manual_seed(0))


@given(st.integers(0, 100), st.sampled_from([1, 2, 4]), st.integers(0, 9))
def test_exactly_the_papers_number_of_whole_blocks_is_hidden(percent, block, seed):
    visible = visible_voxels(np.random.default_rng(seed), (8, 20, 4), block=block, keep=percent / 100)
    blocks = torch.nn.functional.avg_pool3d(visible[None], block)
    assert set(blocks.unique().tolist()) <= {0, 1}
    assert (blocks == 0).sum() == math.ceil((1 - Fraction(percent, 100)) * blocks.numel())


def test_folding_loses_nothing(image):
    assert torch.equal(unfold(fold(image[..., None]))[..., 0], image)
    first, second = unfold_images(fold_images(image, -image))
    assert torch.equal(first, image) and torch.equal(second, -image)


def test_the_transform_is_numpys_and_comes_back(image):
    spectrum = spectra.transform(image)
    expected = np.fft.rfft(image.numpy(), 256, axis=1, norm="ortho")
    np.testing.assert_allclose(spectrum[:, :, 0] + 1j * spectrum[:, :, 1], expected, atol=1e-4)
    np.testing.assert_allclose(spectra.transform_back(spectrum[:, :, :, 0], 32), image[:, :, 0], atol=1e-4)


@pytest.mark.parametrize(("strided", "reached"), [(False, [0, 1, 2, 3]), (True, [0, 4, 8, 12])])
def test_attention_reaches_its_window_and_no_further(strided, reached):
    tokens = torch.randn(1, 16, 1, 1, 16, requires_grad=True)
    WindowAttention(16, 8, (4, 1, 1), strided=strided)(tokens)[0, 0].square().sum().backward()
    assert tokens.grad.abs().sum(dim=(0, 2, 3, 4)).nonzero().flatten().tolist() == reached


def test_nothing_hidden_reaches_the_output(shipped, image):
    visible = visible_voxels(np.random.default_rng(0), image.shape[1:], block=2, keep=0.6)[None]
    survey = spectra.survey(image, torch.ones_like(image))
    outputs = [shipped.network(each, survey, visible) for each in (image, image + 9 * (1 - visible))]
    assert torch.equal(*outputs)


@pytest.mark.parametrize("size", [1, 40_000, 130_000])
@pytest.mark.parametrize("pure", [False, True])
def test_slabs_give_what_the_whole_volume_does(shipped, image, monkeypatch, size, pure):
    network = shipped.network
    if pure:
        torch.manual_seed(0)
        network = Mamoc(NetworkConfig(stages=0, bands=False))
        torch.nn.init.normal_(network.predict.weight)
    survey, untouched = spectra.survey(image, torch.ones_like(image)), image.clone()
    whole = network(image, survey).detach()
    monkeypatch.setattr(slabs, "SLAB_BYTES", size)
    with torch.no_grad():
        torch.testing.assert_close(network(image, survey), whole, atol=1e-5, rtol=0)
    assert torch.equal(image, untouched)


def test_a_shut_gate_passes_the_visible_voxels_and_only_those(image):
    network = Mamoc(load_recipe("paper").network)
    with torch.no_grad():
        network.predict.bias[:8], network.predict.bias[8:] = 5, 50
    visible = visible_voxels(np.random.default_rng(0), image.shape[1:], block=4, keep=0.5)[None]
    output = network(image, None, visible).detach()
    assert torch.equal(output[visible == 1], image[visible == 1])
    assert (output - image)[visible == 0].mean() == pytest.approx(0.2, abs=0.03)


def test_masked_passes_differ_but_repeat(shipped, image):
    options = {"passes": 3, "keep": 0.6, "hidden_vote": 1.0}
    (mean, spread), (again, _) = (
        predict(shipped.network, image[0], image[0] * 0 + 1, **options) for _ in "ab"
    )
    assert torch.equal(mean, again)
    assert spread.median() > 0.01


@pytest.mark.parametrize(
    ("direction", "size"),
    [((0, 1, 0), 1.0), ((0.1, 0.97, -0.2), 1.0), ((0.98, 0.2, 0), 0.6), ((0, 0, 1), 2.0)],
)
def test_the_frame_lays_ripples_along_y_and_brings_them_back(direction, size):
    place = (np.indices((48, 56, 52)).T - [24, 28, 26]).T * size
    radius = np.linalg.norm(place, axis=0) / size
    # A rod along the phase-encode direction: once straightened, it does not wander across the lines.
    unit = np.divide(direction, np.linalg.norm(direction))
    off_axis = radius**2 - (np.tensordot(unit, place, 1) / size) ** 2
    rod = np.exp(-off_axis / 18 - (radius / 18) ** 4).astype("f4")
    scan = Scan(rod, np.diag([size, size, size, 1]))
    frame = Frame(Head(scan, radius < 22, 1.0, scan), direction, Inference(), multiple=8)
    entered = frame.enter(rod)
    peaks = {np.unravel_index(plane.argmax(), plane.shape) for plane in entered if plane.max() > 0.5}
    assert np.ptp(list(peaks), axis=0).max() <= 1
    np.testing.assert_allclose(frame.leave(entered), rod, atol=0.01)


def test_the_shipped_model_is_small_and_made_by_its_recipe(shipped):
    recipe = load_recipe("shipped")
    assert SHIPPED_MODEL.stat().st_size < 4e6
    assert (shipped.network.config, shipped.inference) == (recipe.network, recipe.inference)
    voxels = Counter()
    for record in shipped.history:
        patches = record["steps"] * record["batch"] * record["processes"]
        voxels[record["phase"]] += patches * np.prod(record["patch"])
    for name in ("pretrain", "finetune"):
        phase = recipe.phases[name]
        assert voxels[name] == pytest.approx(phase.steps * phase.batch * np.prod(phase.patch), rel=1e-3)
    for key in ("steps", "batch", "learning_rate", "real", "varied", "spots", "lesions", "stakes", "seed"):
        assert shipped.history[-1][key] == getattr(recipe.phases["finish"], key)


def test_the_gpu_recipe_makes_a_model_small_enough_to_ship(shipped, tmp_path):
    recipe = load_recipe("gpu")
    save_model(Model(Mamoc(recipe.network), recipe.inference, shipped.history), tmp_path / "m.safetensors")
    assert SHIPPED_MODEL.stat().st_size < (tmp_path / "m.safetensors").stat().st_size < 4e6


def test_a_model_file_comes_back_whole(image, tmp_path):
    model = Model(Mamoc(NetworkConfig(stages=1, unet_widths=(16,))), Inference(passes=3, keep=0.7))
    save_model(model, tmp_path / "m.safetensors")
    loaded = load_model(tmp_path / "m.safetensors")
    survey = spectra.survey(image, torch.ones_like(image))
    assert loaded.inference == model.inference
    assert torch.equal(loaded.network(image, survey), model.network(image, survey))


@pytest.mark.parametrize(
    ("description", "cause"),
    [
        (None, "not a model"),
        ({"version": 6}, "newer"),
        ({"version": 1, "network": {"width": 10**6}}, "damaged"),
    ],
)
def test_a_foreign_model_file_is_refused(description, cause, tmp_path):
    path = tmp_path / "m.safetensors"
    safetensors.torch.save_file(
        {"x": torch.ones(1)}, path, description and {"mamoc": json.dumps(description)}
    )
    with pytest.raises(MRMotionError, match=cause):
        load_model(path)


def test_a_model_file_of_version_1_runs_as_it_did():
    """The file, with small random weights, and this number come from the release that wrote version 1."""
    model = load_model(Path(__file__).parents[1] / "released" / "mamoc-1.safetensors")
    assert model.inference == Inference(rejoin=True, spare_spots=True, forbid_spots=False)
    image = torch.arange(1024.0).sin().view(1, 16, 8, 8) / 10 + 1
    assert (model.network(image) - image).square().mean().sqrt().item() == pytest.approx(0.0030247, rel=1e-3)


@pytest.mark.parametrize(("version", "size"), [(2, 0.00852038), (3, 0.01637259), (4, 0.01928045)])
def test_a_later_model_file_runs_as_it_did(version, size):
    """Likewise. These have a band filter, and the image is two bundles wide."""
    model = load_model(Path(__file__).parents[1] / "released" / f"mamoc-{version}.safetensors")
    assert model.inference == Inference(rejoin=True, forbid_spots=True, forbid_shifts=version > 3)
    image = torch.arange(5120.0).sin().view(1, 16, 40, 8) / 10 + 1
    change = model.network(image, spectra.survey(image, torch.ones_like(image))) - image
    assert change.square().mean().sqrt().item() == pytest.approx(size, rel=1e-4)


def test_opening_a_model_leaves_torchs_compiler_unloaded():
    code = "import sys; from mrmotion.mamoc.model_file import load_model; load_model(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert {"torch", "torch._dynamo"} & set(loaded.stdout.split()) == {"torch"}


def test_a_pickle_is_not_opened(tmp_path):
    torch.save({"x": torch.ones(1)}, tmp_path / "m.pt")
    with pytest.raises(MRMotionError, match="not a model"):
        load_model(tmp_path / "m.pt")


def test_half_precision_changes_little(shipped, image):
    image = torch.nn.functional.avg_pool3d(image[None], 3, 1, 1, count_include_pad=False)[0]
    survey = spectra.survey(image, torch.ones_like(image))
    with torch.no_grad():
        exact = shipped.network(image, survey)
        with torch.autocast("cpu", torch.float16):
            half = shipped.network(image, survey)
    assert half.dtype == torch.float32
    assert 0 < (half - exact).std() < 0.02 * (exact - image).std()


def test_passes_batched_to_fit_the_memory_give_the_same(shipped, image, monkeypatch):
    arguments, options = (image[0], image[0] * 0 + 1), {"passes": 5, "keep": 0.8, "hidden_vote": 0.1}
    singly, sizes = predict(shipped.network, *arguments, **options), []

    def cramped(_, inputs):
        sizes.append(len(inputs[0]))
        if sizes[-1] > 2:
            raise torch.cuda.OutOfMemoryError

    monkeypatch.setitem(prediction.BATCHES, "cpu", 8)
    with shipped.network.register_forward_pre_hook(cramped):
        batched = predict(shipped.network, *arguments, **options)
    assert sizes == [5, 2, 2, 1]
    torch.testing.assert_close(batched, singly, atol=1e-3, rtol=0)


def test_a_faded_spot_is_spared_and_a_removed_ripple_is_not():
    y, x, z = np.indices((24, 24, 24)) - 12
    spot, ripple = -0.15 * (y**2 + x**2 + z**2 <= 2.6), 0.1 * np.cos(y)
    for artifact, least, most in [(spot, 0.8, 1.1), (ripple, 0.49, 0.51)]:
        artifact = artifact.astype("f4")
        left = artifact + sparing_spots(1 + artifact, -artifact / 2, np.ones(y.shape, bool), 1.0)
        assert least < (left * artifact).sum() / (artifact**2).sum() < most


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_spot_may_be_restored_but_not_drawn_from_nothing(sign):
    spot = (sign * 0.2 * (((np.indices((24, 24, 24)) - 12) ** 2).sum(axis=0) <= 2.6)).astype("f4")

    def drawn(hint):
        change = without_new_spots(1 + hint * spot, (1 - hint) * spot, np.ones(spot.shape, bool), 1.0)
        return hint + change[12, 12, 12] / spot[12, 12, 12]

    assert drawn(0) * 0.2 < 0.15  # fainter than the faintest lesion that counts
    assert drawn(0.6) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_dot_may_be_deepened_but_not_cut_from_a_ripple(sign):
    y, x, z = np.indices((40, 28, 28)) - 14
    dot, ripple = (sign * 0.15 * each.astype("f4") for each in (y**2 + x**2 + z**2 <= 2.6, np.cos(y)))
    grey, brain = np.full(dot.shape, 0.6, "f4"), np.ones(dot.shape, bool)

    deepening = 0.4 * dot
    assert np.array_equal(without_new_dots(grey + 0.6 * dot, deepening, brain), deepening)

    change = without_new_dots(grey + ripple, dot - ripple, brain)
    centre = np.flatnonzero((y == 0) & (x == 0) & (z == 0))
    free, limited = (Dots(each).highest_near(centre, sign) for each in (grey + dot, grey + ripple + change))
    assert limited < 0.045 < 0.06 < free
    assert np.array_equal(change[y > 8], -ripple[y > 8])


@given(st.integers(0, 99))
def test_limiting_dots_only_leads_back_to_the_scan_whichever_way_it_lies(seed):
    rng = np.random.default_rng(seed)
    image, change = (smooth(rng.normal(0, size, (30, 26, 22)).astype("f4"), 1.0) for size in (0.3, 0.9))
    brain = rng.random(image.shape) < 0.9
    limited = without_new_dots(1 + image, change, brain)
    assert 0 <= (limited / change).min() < 0.9 and (limited / change).max() <= 1
    turned = without_new_dots(*(each[::-1].T for each in (1 - image, -change, brain)))
    np.testing.assert_allclose(-turned.T[::-1], limited, atol=1e-4)


@given(st.integers(0, 99))
def test_a_slight_shift_and_turn_are_told_from_a_ripple(seed):
    rng, places = np.random.default_rng(seed), np.indices((30, 26, 22)).T - 12.0
    waves, shift, turn = rng.normal(size=(3, 8)) / 5, rng.normal(size=3) / 10, rng.normal(size=3) / 100
    still, moved = (np.sin(at @ waves).sum(-1).T for at in (places, places + shift + np.cross(turn, places)))
    ripple, brain = 0.05 * np.cos(2 * places.T[0]), np.linalg.norm(places.T, axis=0) < 9
    found = rigid_part(moved - still + ripple, still, brain)
    assert (found - (moved - still))[brain].std() < 0.2 * (moved - still)[brain].std() + 0.005
