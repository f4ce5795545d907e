"""``mrmotion correct``."""

import argparse
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from mrmotion.cli.options import add_cohort_options, add_scan_options, count, probability
from mrmotion.errors import MRMotionError


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "correct",
        help="write a scan with less motion",
        description="Write a corrected copy of each 3D T1w scan, on its grid and intensity scale.",
    )
    add_scan_options(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="a .nii.gz, .nii, .nrrd, .mgz or .mha file; or a folder, for one DICOM series or for many scans",
    )
    parser.add_argument("--difference", type=Path, metavar="FILE", help="write corrected minus input")
    parser.add_argument("--uncertainty", type=Path, metavar="FILE", help="write the spread between passes")
    parser.add_argument("--model", metavar="FILE", help="a model from `mrmotion train`")
    parser.add_argument("--device", metavar="D", help="cpu, cuda or mps (default: the fastest present)")
    parser.add_argument("--passes", type=count, metavar="N", help="masked passes (default: the model's)")
    parser.add_argument("--keep", type=probability, metavar="P", help="share of blocks that a pass keeps")
    good = parser.add_mutually_exclusive_group()
    good.add_argument("--only-poor", action="store_true", help="write nothing for a good scan")
    good.add_argument("--always", action="store_true", help="change even a good scan (default: copy it)")
    cohort = add_cohort_options(parser)
    cohort.add_argument("--dicom", action="store_true", help="write DICOM for DICOM inputs, and not NIfTI")
    parser.set_defaults(run=run, wrong_call=parser.error)


def run(args: argparse.Namespace) -> int:
    from mrmotion.cli.rows import print_row, run_and_print
    from mrmotion.cohort.sources import find_sources
    from mrmotion.cohort.task import Settings
    from mrmotion.scans.formats import is_dicom_source, volume_suffix
    from mrmotion.scans.io import naming

    sources, output = find_sources(args.scans), Path(args.output)
    path = sources[0].path
    # A name with an ending that we cannot write is a mistake, and not a folder's name.
    one_file = args.scans == [path] and not Path(path).is_dir()
    to_file = bool(volume_suffix(output)) or (
        one_file and output.suffix[1:].isalpha() and not output.is_dir()
    )
    to_series = not to_file and args.scans == [path] and is_dicom_source(Path(path))
    if not to_file and not to_series:
        if args.difference or args.uncertainty or args.mask:
            args.wrong_call("--difference, --uncertainty and --mask are for one scan, with -o FILE")
        if args.model:
            from mrmotion.mamoc.model_file import load_model

            load_model(args.model)  # one message for a bad model, and not one a scan
        options = ("model", "force", "maps", "passes", "keep", "device", "always", "only_poor", "dicom")
        return run_and_print(
            sources, Settings("correct", **{key: getattr(args, key) for key in options}), args
        )

    if len(sources) > 1:
        args.wrong_call(f"there are {len(sources)} scans, so -o must be a folder")
    if args.maps or args.scheduler or (args.dicom and to_file):
        args.wrong_call("--maps, --scheduler and --dicom are for a study, with -o FOLDER")
    try:
        with naming(path):
            row = _correct_one(path, output, args, to_series=to_series)
    except MRMotionError as error:
        row = {"error": str(error)}
    print_row({"path": path, **row}, as_json=args.json)
    return 1 if "error" in row else 0


def _correct_one(path: str, output: Path, args: argparse.Namespace, *, to_series: bool) -> dict[str, Any]:
    from tqdm import tqdm

    from mrmotion.cli.outputs import check_outputs
    from mrmotion.cohort.process import LEFT_ALONE, save_series
    from mrmotion.dhogm.check import check
    from mrmotion.scans.files import atomic_write, require_writable
    from mrmotion.scans.io import load_scan, save_scan

    files = {
        "corrected": None if to_series else output,
        "difference": args.difference,
        "uncertainty": args.uncertainty,
    }
    wanted = {name: file for name, file in files.items() if file}
    check_outputs(list(wanted.values()), [path, args.mask, args.model], overwrite=args.overwrite)
    if to_series:
        require_writable(output)
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise MRMotionError(
                f"{output} already holds something. Give the new series a new or empty folder."
            )
        if any(output.absolute() in file.absolute().parents for file in wanted.values()):
            raise MRMotionError(f"{output} is for the new series alone. Put the other outputs beside it.")
    scan = load_scan(path)  # before torch, so that a bad file fails at once
    if args.only_poor and (checked := check(scan, mask=args.mask, force=args.force)).verdict == "good":
        return checked.to_dict(plots=False) | LEFT_ALONE

    from mrmotion.mamoc.correct import correct

    options = {
        key: getattr(args, key) for key in ("model", "device", "passes", "keep", "always", "mask", "force")
    }
    with tqdm(
        total=1, leave=False, disable=None, bar_format="Correcting {l_bar}{bar}| {remaining} left"
    ) as bar:
        done = correct(
            scan,
            uncertainty=bool(args.uncertainty),
            progress=lambda share: bar.update(share - bar.n),
            **options,
        )
    with ExitStack() as together:  # so that no file appears unless all can
        for name, file in wanted.items():
            description = done.description if name == "corrected" else f"DERIVED MRMotion {name} map"
            save_scan(
                getattr(done, name), together.enter_context(atomic_write(file)), description=description
            )
        if to_series:
            save_series(done, Path(path), output)
    return done.check.to_dict(plots=False) | {
        "status": done.status,
        "message": done.message,
        "output": str(output),
    }
