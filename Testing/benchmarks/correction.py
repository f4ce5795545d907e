"""The figures of docs/model-card.md.

Usage: python Testing/benchmarks/correction.py DATA PART... [--model FILE] [--only TEXT] [--pictures FOLDER]

DATA holds manifest.tsv and the scans. The parts are nods, torchio, infants, grids, still, lesions, many,
ruins, real and settings. Part torchio needs TorchIO. Real motion's gains come from
`mrmotion evaluate correction`.
"""

import argparse
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import torch
from dots import count_blobs, count_dots
from manifest import unseen_paths
from scipy import ndimage
from scipy.spatial.transform import Rotation
from scipy.stats import spearmanr

import mrmotion
from mrmotion.mamoc.correct import too_damaged
from mrmotion.mamoc.model_file import load_model
from mrmotion.measures.fidelity import Reference, reference_for
from mrmotion.report.pictures import comparison_picture
from mrmotion.scans import Scan
from mrmotion.scans.geometry import bounding_box, coarsen, crop, fourier_resize, resample, smooth
from mrmotion.scans.head import examine
from mrmotion.simulation import simulate

parser = argparse.ArgumentParser()
parser.add_argument("data", type=Path)
parser.add_argument("parts", nargs="+")
parser.add_argument("--model")
parser.add_argument("--only", default="")
parser.add_argument("--pictures", type=Path)
args = parser.parse_args()


def unseen(folder):
    """Each test scan's name, and its head cropped to save time."""
    for path in unseen_paths(args.data, folder):
        if args.only in path.relative_to(args.data).as_posix():
            head = examine(path)
            yield path.name.split(".")[0], crop(head.scan, bounding_box(head.mask, (18, 30, 18)))


def row(name, moved, still, model=args.model):
    result = mrmotion.correct(moved, model=model)
    head = result.check.head
    reference = reference_for(head, still, align=False)
    before = reference.psnr(moved.voxels)
    gain, blur = reference.psnr(result.corrected.voxels) - before, reference.best_blur(moved.voxels) - before
    print(f"{name}: {result.status}, before {before:.2f}, gain {gain:+.2f}, blur {blur:+.2f}", flush=True)
    if args.pictures:
        columns = {"Moved": moved, "Corrected": result.corrected, "Still": moved.with_voxels(reference.still)}
        picture = comparison_picture(columns, head.mask, difference=result.difference, size=400)
        picture.save(args.pictures / f"{name.replace(' ', '-')}.png")
    return result


def nods():
    for seed, (name, still) in enumerate(unseen("heads/")):
        moved = simulate(still, seed=seed, severity=3.0)
        result = row(f"{name} nods", moved, still)
        scores = [check.dhogm.score_3d for check in (mrmotion.check(still), result.check)]
        print(f"{name}: 3D score {scores[0]:.2f} still, {scores[1]:.2f} moved", flush=True)
        new_spots(name, still, moved, result)
        if name == "stroke":
            head = result.check.head
            dark = head.mask & (smooth(still.voxels, 1.0) < 0.45 * head.white_matter)
            parts, _ = ndimage.label(ndimage.binary_opening(dark, iterations=3))
            cavity = parts == np.bincount(parts[parts > 0]).argmax()
            contrast_kept(name, cavity.astype(int), still, moved, result.corrected)


def torchio():
    import torchio as tio

    for seed, (name, still) in enumerate(unseen("heads/")):
        torch.manual_seed(seed)
        image = tio.ScalarImage(tensor=torch.from_numpy(still.voxels[None].copy()), affine=still.affine)
        moved = still.with_voxels(tio.RandomMotion()(image).numpy()[0].clip(min=0))
        new_spots(name, still, moved, row(f"{name} torchio", moved, still))


def infants():
    """Adults' heads with the cortex made nearly as bright as white matter, and stripped after the motion."""
    for seed, (name, scan) in enumerate(unseen("heads/"), start=300):
        head = examine(scan)
        level = scan.voxels / head.white_matter
        flat = np.interp(level, [0, 0.25, 0.5, 1, 3], [0, 0.35, 0.85, 1, 2])
        still = scan.with_voxels(np.where(ndimage.binary_dilation(head.mask), flat, level).astype("f4"))
        moved = simulate(still, seed=seed, severity=2.0, noise=0.02)
        still, moved = (each.with_voxels(each.voxels * head.mask) for each in (still, moved))
        new_spots(name, still, moved, row(f"{name} as an infant", moved, still))


def grids():
    name, still = next(unseen("heads/trio"))
    row(f"{name} left-right steps", simulate(still, seed=1, pattern="steps", axis=0), still)
    row(f"{name} large steps", simulate(still, seed=8, pattern="steps", severity="severe"), still)
    row(f"{name} head-foot tremor", simulate(still, seed=2, pattern="tremor", axis=2), still)
    row(f"{name} slight nods", simulate(still, seed=7, severity=1.0, noise=0), still)
    for size in (1.5, 2.0):
        coarse = coarsen(still, size)
        row(f"{name} {size} mm", simulate(coarse, seed=3), coarse)

    moved = simulate(still, seed=4)
    turn = np.eye(4)
    turn[:3, :3] = Rotation.from_euler("xz", [12, 5], degrees=True).as_matrix()
    centre = (still.affine @ [*np.divide(still.shape, 2), 1])[:3]
    turn[:3, 3] = centre - turn[:3, :3] @ centre
    row(f"{name} tilted", *(resample(scan, scan.shape, turn @ scan.affine) for scan in (moved, still)))
    shape, halved = 2 * np.array(still.shape), still.affine @ np.diag([0.5, 0.5, 0.5, 1])
    row(f"{name} 0.5 mm", *(Scan(fourier_resize(scan.voxels, shape), halved) for scan in (moved, still)))


def still():
    rng = np.random.default_rng(0)
    for name, scan in [*unseen("heads/"), *unseen("brains/")]:
        noise = rng.normal(size=(2, *scan.shape)).astype(np.float32) * examine(scan).white_matter
        for level in (0,) if name.startswith(("ms", "oasis")) else (0, 0.02, 0.04):
            noisy = scan.with_voxels(np.hypot(scan.voxels + level * noise[0], level * noise[1]))
            result = mrmotion.correct(noisy, model=args.model)
            closeness = Reference(noisy.voxels, result.check.head.mask).psnr(result.corrected.voxels)
            print(f"{name} with {level:.0%} noise: {result.status}, {closeness:.1f} dB", flush=True)


def contrast_kept(name, labels, still, moved, corrected):
    """Each lesion's contrast with the two voxels round it, as a share of that in the still scan."""
    shares = []
    for number, box in enumerate(ndimage.find_objects(labels), start=1):
        box = tuple(slice(max(side.start - 4, 0), side.stop + 4) for side in box)
        lesion = labels[box] == number
        ring = ndimage.binary_dilation(lesion, iterations=3) & ~ndimage.binary_dilation(lesion)
        true, *seen = (
            s.voxels[box][ring].mean() - s.voxels[box][lesion].mean() for s in (still, moved, corrected)
        )
        if lesion.sum() >= 8 and true > 0.05 * still.voxels[box][ring].mean():
            shares.append(np.divide(seen, true))
    summarise(name, shares)
    return shares


def summarise(name, shares):
    mean, least = np.mean(shares, axis=0), np.min(shares, axis=0)
    before, after = np.less(shares, 0.7).T
    print(
        f"{name}: {len(shares)} lesions; moved keeps {mean[0]:.0%} (least {least[0]:.0%}), "
        f"corrected {mean[1]:.0%} (least {least[1]:.0%}); under 70%: {before.sum()} moved, "
        f"{after.sum()} corrected, of which {(after & ~before).sum()} were not before",
        flush=True,
    )


def new_spots(name, still, moved, result):
    """Spots in white matter as plain as a 3 mm lesion of 15%, which the still scan does not hint at."""

    def spots(voxels):
        return np.abs(smooth(voxels, 1.0) - smooth(voxels, 3.0))

    lesion = 0.15 * (np.linalg.norm(np.indices((25, 25, 25)) - 12, axis=0) <= 1.6)
    head = result.check.head
    plain = spots(lesion).max() * head.white_matter
    white = ndimage.minimum_filter(head.mask & (smooth(still.voxels, 1.0) > 0.85 * head.white_matter), 3)
    true, before, after = (spots(scan.voxels) * white / plain for scan in (still, moved, result.corrected))
    made, false = (
        ndimage.label(each & (true < 0.5))[1] for each in ((after > 1) & (before < 0.5), before > 1)
    )
    left = ndimage.label((after > 1) & (true < 0.5))[1]
    print(f"{name}: {false} false spots when moved, {left} when corrected, of which {made} new", flush=True)
    images = np.array([scan.voxels / head.white_matter for scan in (still, moved, result.corrected)])
    inside = ndimage.binary_erosion(head.mask, iterations=4)
    counts = {"dots": count_dots(images, inside), "blobs": count_blobs(images, inside)}
    print(f"{name}: false when moved, when corrected, and new:", counts, flush=True)


def lesion_labels(rng, head, most=24):
    """Balls in deep white matter, 3 and 5 mm across by turns."""
    scan = head.scan
    deep = ndimage.minimum_filter(head.mask & (scan.voxels > 0.8 * head.white_matter), 7)
    places = rng.permutation(12 * np.argwhere(deep[::12, ::12, ::12]))[:most]
    labels = np.zeros(scan.shape, np.int32)
    offsets = np.argwhere(np.ones((7, 7, 7))) - 3
    for number, place in enumerate(places, start=1):
        ball = offsets[np.linalg.norm(offsets * scan.spacing, axis=1) <= (1.6, 2.5)[number % 2]]
        labels[tuple((place + ball).T)] = number
    return labels


def darkened(scan, labels):
    return scan.with_voxels(scan.voxels * np.where(labels, 0.85, 1).astype(np.float32))


def real():
    """Lesions painted into scans that really moved. That can only be done after the motion."""
    for folder in sorted(
        each for each in args.data.glob("mr-art/sub-*/anat") if args.only in each.parent.name
    ):
        head, resting = (examine(*folder.glob(f"*{kind}*.nii.gz")) for kind in ("headmotion2", "standard"))
        labels = lesion_labels(np.random.default_rng(0), head)
        moved = darkened(head.scan, labels)
        still = darkened(moved.with_voxels(reference_for(head, resting.scan).still), labels)
        result = mrmotion.correct(moved, model=args.model)
        contrast_kept(folder.parent.name, labels, still, moved, result.corrected)
        new_spots(folder.parent.name, still, moved, result)


def lesions():
    rng = np.random.default_rng(0)
    for name, scan in [*unseen("heads/trio"), *unseen("heads/aomic2")]:
        labels = lesion_labels(rng, examine(scan))
        painted = darkened(scan, labels)
        moved = simulate(painted, seed=5, severity=3.0)
        result = row(f"{name} painted", moved, painted)
        contrast_kept(name, labels, painted, moved, result.corrected)
        new_spots(name, painted, moved, result)
    for name, scan in unseen("brains/ms"):
        marked = mrmotion.load_scan(args.data / "brains" / "labels" / f"{name}.nii.gz")
        labels, _ = ndimage.label(resample(marked, scan.shape, scan.affine, order=0).voxels > 0)
        moved = simulate(scan, seed=6, severity=3.0, noise=0)
        contrast_kept(name, labels, scan, moved, row(f"{name} nods", moved, scan).corrected)


def many():
    """A lesion at every point of the lattice, to count the rare ones that fade."""
    rng, found = np.random.default_rng(1), {}
    for seed, (name, scan) in enumerate(unseen("heads/")):
        labels = lesion_labels(rng, examine(scan), most=None)
        painted = darkened(scan, labels)
        for depth in (1.5, 3.0):
            moved = simulate(painted, seed=100 + seed + int(10 * depth), severity=depth)
            result = row(f"{name} lattice {depth}", moved, painted)
            shares = contrast_kept(name, labels, painted, moved, result.corrected)
            for group in (f"nods of {depth} degrees", result.status):
                found.setdefault(group, []).extend(shares)
    for group, shares in found.items():
        summarise(group, shares)


def ruins():
    """What the limits on new spots give and cost, under nods too deep to repair."""
    rng, model, found = np.random.default_rng(2), load_model(args.model), {}
    models = {
        "limited": model,
        "free": replace(model, inference=replace(model.inference, forbid_spots=False)),
    }
    for seed, (name, scan) in enumerate(unseen("heads/"), start=400):
        labels = lesion_labels(rng, examine(scan), most=None)
        painted = darkened(scan, labels)
        draws = (simulate(painted, seed=seed + 10 * draw, severity=4.0) for draw in count())
        moved = next(each for each in draws if too_damaged(mrmotion.check(each)))
        for kind, model in models.items():
            result = row(f"{name} {kind}", moved, painted, model)
            new_spots(name, painted, moved, result)
            found.setdefault(kind, []).extend(contrast_kept(name, labels, painted, moved, result.corrected))
    for kind, shares in found.items():
        summarise(kind, shares)


def settings():
    name, scan = next(unseen("heads/trio"))
    moved = simulate(scan, seed=0, severity=3.0)
    reference = reference_for(examine(moved), scan, align=False)

    def gain(label, **options):
        result = mrmotion.correct(moved, **{"model": args.model} | options)
        rise = reference.psnr(result.corrected.voxels) - reference.psnr(moved.voxels)
        print(f"{name} {label}: {rise:+.2f}", flush=True)
        return result

    result = gain("one pass", passes=1, uncertainty=True)
    error = ndimage.gaussian_filter((result.corrected.voxels - reference.still) ** 2, 1.5)
    pairs = (each[reference.inside][::50] for each in (result.uncertainty.voxels, error))
    print(f"{name} rank correlation of uncertainty and error: {spearmanr(*pairs).statistic:.2f}", flush=True)
    gain("two passes", passes=2)
    gain("four passes, keep 0.6", passes=4, keep=0.6)
    for part in ("G2L U-Net", "gate", "band filters"):
        model = load_model(args.model)
        if part == "G2L U-Net":
            model.network.unet = torch.nn.Identity()
        elif part == "gate":
            model.network.config = replace(model.network.config, gate=False)
        else:
            for stage in model.network.stages:
                stage.bands = None
        gain(f"one pass without the {part}", model=model, passes=1)

    model = load_model(args.model)
    model = replace(model, inference=replace(model.inference, rejoin=False))
    moved = simulate(scan, seed=1, pattern="steps", axis=0)
    reference = reference_for(examine(moved), scan, align=False)
    gain("left-right steps without undoing poses", model=model)


PARTS = nods, torchio, infants, grids, still, lesions, many, ruins, real, settings
for part in args.parts:
    {each.__name__: each for each in PARTS}[part]()
