"""``mrmotion correct``."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from mrmotion.cli.options import add_cohort_options, add_scan_options, count, probability

if TYPE_CHECKING:
    from mrmotion.cohort.sources import Source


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
    from mrmotion.cli.rows import print_one
    from mrmotion.cohort.sources import find_sources
    from mrmotion.cohort.start_up import preload
    from mrmotion.scans.formats import is_dicom_source, volume_suffix

    sources, output = find_sources(args.scans), Path(args.output)
    path = sources[0].path
    # A name with an ending that we cannot write is a mistake, and not a folder's name.
    one_file = args.scans == [path] and not Path(path).is_dir()
    to_file = bool(volume_suffix(output)) or (
        one_file and output.suffix[1:].isalpha() and not output.is_dir()
    )
    to_series = not to_file and args.scans == [path] and is_dicom_source(Path(path))
    if not to_file and not to_series:
        return _correct_study(sources, args)

    if len(sources) > 1:
        args.wrong_call(f"there are {len(sources)} scans, so -o must be a folder")
    if args.maps or args.scheduler or (args.dicom and to_file):
        args.wrong_call("--maps, --scheduler and --dicom are for a study, with -o FOLDER")
    preload("mrmotion.cli.correct_one")
    from mrmotion.cli.correct_one import correct_one

    return print_one(path, lambda: correct_one(path, output, args, to_series=to_series), as_json=args.json)


def _correct_study(sources: list["Source"], args: argparse.Namespace) -> int:
    from mrmotion.cli.rows import run_and_print
    from mrmotion.cohort.task import Settings

    if args.difference or args.uncertainty or args.mask:
        args.wrong_call("--difference, --uncertainty and --mask are for one scan, with -o FILE")
    if args.model:
        from mrmotion.mamoc.model_file import load_model

        load_model(args.model)  # one message for a bad model, and not one a scan
    options = ("model", "force", "maps", "passes", "keep", "device", "always", "only_poor", "dicom")
    return run_and_print(sources, Settings("correct", **{key: getattr(args, key) for key in options}), args)
