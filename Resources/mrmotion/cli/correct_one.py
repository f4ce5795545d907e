"""``mrmotion correct`` on one scan, into the files that the user named."""

import argparse
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from mrmotion.cli.outputs import check_outputs, check_series_folder
from mrmotion.cohort.process import LEFT_ALONE, save_series
from mrmotion.cohort.start_up import preload
from mrmotion.cohort.task import Row
from mrmotion.dhogm.check import check
from mrmotion.mamoc.result import Correction
from mrmotion.scans import Scan
from mrmotion.scans.files import atomic_write
from mrmotion.scans.io import load_compact, save_scan

_OPTIONS = ("model", "device", "passes", "keep", "always", "mask", "force")
_BAR = "Correcting {l_bar}{bar}| {remaining} left"


def correct_one(path: str, output: Path, args: argparse.Namespace, *, to_series: bool) -> Row:
    """``output`` is a file or, ``to_series``, the folder of a new DICOM series."""
    named = {
        "corrected": None if to_series else output,
        "difference": args.difference,
        "uncertainty": args.uncertainty,
    }
    files = {name: file for name, file in named.items() if file}
    check_outputs(list(files.values()), [path, args.mask, args.model], overwrite=args.overwrite)
    if to_series:
        check_series_folder(output, list(files.values()))
    scan = load_compact(path)  # before torch, so that a bad file fails at once
    if args.only_poor and (checked := check(scan, mask=args.mask, force=args.force)).verdict == "good":
        return checked.to_dict(plots=False) | LEFT_ALONE

    done = _correct(scan, args)
    with ExitStack() as together:  # so that no file appears unless all can
        for name, file in files.items():
            description = done.description if name == "corrected" else f"DERIVED MRMotion {name} map"
            partial = together.enter_context(atomic_write(file))
            save_scan(getattr(done, name), partial, description=description)
        if to_series:
            save_series(done, Path(path), output)
    outcome = {"status": done.status, "message": done.message, "output": str(output)}
    return done.check.to_dict(plots=False) | outcome


def _correct(scan: Scan, args: argparse.Namespace) -> Correction:
    preload("mrmotion.mamoc.correct")
    from mrmotion.mamoc.correct import correct

    with tqdm(total=1, leave=False, disable=None, bar_format=_BAR) as bar:
        return correct(
            scan,
            uncertainty=bool(args.uncertainty),
            progress=lambda share: bar.update(share - bar.n),
            **{key: getattr(args, key) for key in _OPTIONS},
        )
