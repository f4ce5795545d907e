"""The options that ``check`` and ``correct`` share."""

import argparse


def add_scan_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scans",
        nargs="+",
        metavar="SCAN",
        help="a NIfTI, NRRD, MGZ or MetaImage file, a DICOM series, a folder tree or a BIDS data set",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object a line, one for each scan")
    parser.add_argument("--mask", metavar="FILE", help="your own brain mask, for one scan")
    parser.add_argument("--force", action="store_true", help="go on even if it is not a 3D T1w brain")
    parser.add_argument(
        "--overwrite", action="store_true", help="replace existing outputs, and do not resume"
    )


def add_cohort_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("many scans")
    group.add_argument(
        "--maps", action="store_true", help="write each scan's motion map into the output folder"
    )
    where = group.add_mutually_exclusive_group()
    where.add_argument("-j", "--jobs", type=count, metavar="N", help="scans at once (default: one a core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on Dask: a scheduler's address or file")
    return group


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)


def probability(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not above 0 and at most 1")
    return float(text)
