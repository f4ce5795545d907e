"""The paper's three registrations: within a person, within a data set, and across data sets."""

import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import ants
import numpy as np

from mrmotion.errors import MRMotionError
from mrmotion.mamoc.preprocessing import TEMPLATE_SPACING
from mrmotion.scans.files import atomic_write
from mrmotion.scans.geometry import coarsen, crop
from mrmotion.scans.io import load_scan, save_scan
from mrmotion.scans.scan import Scan
from mrmotion.training.ants_images import running_ants, to_ants
from mrmotion.training.catalogue import Entry, files_of, warn
from mrmotion.training.preparation.folder import TEMPLATE, Folder
from mrmotion.training.preparation.listing import dataset_of
from mrmotion.training.preparation.scan_steps import least_squares_factor, tissue_means

WHITE_MATTER = 1000
# The box that is registered, in millimetres.
BRAIN_BOX = np.array([176, 208, 184])
# Under this share of white matter, a template's voxel is the halo that averaging leaves.
FAINTEST = 0.2


class Templates:
    """A template for each data set, from its ``samples`` of conformed scans, and a common one from those."""

    def __init__(self, folder: Folder, samples: Mapping[str, Sequence[Entry]], rounds: int) -> None:
        self._folder, self._rounds = folder, rounds
        home = folder.work / "templates"
        self._own = {dataset: home / f"{dataset}.nii.gz" for dataset in samples}
        for dataset, entries in samples.items():
            scans = [entry.path for entry in entries]
            folder.once([self._own[dataset]], scans, partial(self._build, self._own[dataset], entries))

        self._common, self._to_common = next(iter(self._own.values())), {}
        if len(samples) > 1:
            self._common = folder.work / "template.nii.gz"
            self._to_common = {dataset: home / f"{dataset}.h5" for dataset in samples}
            folder.once([self._common, *self._to_common.values()], list(self._own.values()), self._join)
        folder.once([folder.path / TEMPLATE], [self._common], self._publish)
        brain = load_scan(folder.path / TEMPLATE).voxels
        means = tissue_means(brain[brain > 0])
        self._standard = WHITE_MATTER * means / means[-1]

    def warp(self, entries: Sequence[Entry]) -> None:
        """Write one person's scans in the common space. The first is the one that the others are laid on."""
        outputs = [path for entry in entries for path in files_of(self._folder.placed(entry))]
        inputs = [self._common, self._folder.path / TEMPLATE, *(entry.path for entry in entries)]
        self._folder.once(outputs, inputs, partial(self._warp, entries))

    def _warp(self, entries: Sequence[Entry]) -> None:
        with running_ants():
            anchor = _brain(*_centred(entries[0]))
            shared = self._way_to_common(entries[0], anchor)
            for entry in entries:
                scan, mask = _centred(entry)
                way = shared if entry is entries[0] else [*shared, _register(anchor, _brain(scan, mask))]
                # All the transforms at once, so that a scan is interpolated only once more.
                scan, brain = _applied(scan, way, "bSpline"), _applied(mask, way, "linear").voxels > 0.5
                if not brain.any():
                    raise MRMotionError("It could not be registered to the template.")
                voxels = scan.voxels * least_squares_factor(scan.voxels[brain], self._standard)
                targets = files_of(self._folder.placed(entry))
                for target, each in zip(
                    targets, (voxels.clip(0, 32767).round().astype(np.int16), brain), strict=True
                ):
                    save_scan(scan.with_voxels(each), target)

    def _way_to_common(self, entry: Entry, scan: Scan) -> list[str]:
        dataset = dataset_of(entry.name)
        if dataset not in self._own:  # all its people are kept for testing
            return [_register(load_scan(self._common), scan)]
        onward = [str(self._to_common[dataset])] if self._to_common else []
        return [*onward, _register(load_scan(self._own[dataset]), scan)]

    def _build(self, target: Path, entries: Sequence[Entry]) -> None:
        warn(f"Building a template from {len(entries)} people of {dataset_of(entries[0].name)}.")
        save_scan(self._mean_shape([_brain(*_centred(entry)) for entry in entries]), target)

    def _join(self) -> None:
        warn("Building the template common to all data sets.")
        templates = {dataset: load_scan(path) for dataset, path in self._own.items()}
        common = self._mean_shape(list(templates.values()))
        save_scan(common, self._common)
        for dataset, template in templates.items():
            with running_ants(), atomic_write(self._to_common[dataset]) as partial_file:
                shutil.copyfile(_register(common, template), partial_file)

    def _mean_shape(self, scans: Sequence[Scan]) -> Scan:
        if len(scans) == 1:
            return scans[0]
        start = scans[0].with_voxels(np.mean([scan.voxels for scan in scans], axis=0))
        with running_ants():
            images = [to_ants(scan) for scan in scans]
            return start.with_voxels(ants.build_template(to_ants(start), images, self._rounds).numpy())

    def _publish(self) -> None:
        """The common template as a model file holds it."""
        brain = coarsen(load_scan(self._common), TEMPLATE_SPACING)
        save_scan(brain.with_voxels(brain.voxels * (brain.voxels > FAINTEST)), self._folder.path / TEMPLATE)


def _centred(entry: Entry) -> tuple[Scan, Scan]:
    """A conformed scan with white matter near 1, and its mask, placed on the grid that all share."""
    head = entry.head()
    side = round(head.scan.spacing[0])
    affine = np.diag([side, side, side, 1.0])
    affine[:3, 3] = -side * (np.array(head.scan.shape) - 1) / 2
    return Scan(head.scan.voxels / np.float32(head.white_matter), affine), Scan(head.mask, affine)


def _brain(scan: Scan, mask: Scan) -> Scan:
    """Only brains are registered: scalps would pull them apart, and some data sets come stripped."""
    margins = (scan.shape - BRAIN_BOX // scan.spacing).astype(int) // 2
    return crop(scan.with_voxels(scan.voxels * mask.voxels), [slice(each, -each) for each in margins])


def _register(fixed: Scan, moving: Scan) -> str:
    """The file of a rigid, affine and SyN transform. It lasts as long as `running_ants` does."""
    found = ants.registration(to_ants(fixed), to_ants(moving), "SyNRA", write_composite_transform=True)
    return found["fwdtransforms"]


def _applied(scan: Scan, transforms: list[str], interpolator: str) -> Scan:
    image = to_ants(scan)
    return scan.with_voxels(ants.apply_transforms(image, image, transforms, interpolator).numpy())
