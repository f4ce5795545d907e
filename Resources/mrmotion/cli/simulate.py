"""``mrmotion simulate``: add motion to a still scan."""

import argparse
from pathlib import Path

AXES = ("left-right", "front-back", "head-foot")


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "simulate",
        help="add simulated head motion to a scan",
        description="Write a scan as an MPRAGE would have recorded it had the head moved.",
    )
    parser.add_argument("scan", metavar="SCAN")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    parser.add_argument(
        "--pattern", default="nods", help="nods, steps, drift, tremor or mixed (default: nods)"
    )
    parser.add_argument(
        "--severity",
        type=_word_or_number,
        default="moderate",
        help="mild, moderate, severe, or the depth of a nod in degrees (default: moderate)",
    )
    parser.add_argument(
        "--axis", choices=AXES, default="front-back", help="of slow phase encoding (default: front-back)"
    )
    parser.add_argument(
        "--order",
        default="planes",
        help="how k-space is filled: planes, spokes, half-spokes or golden (default: planes)",
    )
    parser.add_argument(
        "--noise", type=float, default=0.01, help="added after the motion, as a fraction (default: 0.01)"
    )
    parser.add_argument("--no-parallel", action="store_true", help="one coil, and no GRAPPA")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same motion")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")
    parser.set_defaults(run=run)


def _word_or_number(text: str) -> str | float:
    return text if text.isalpha() else float(text)


def run(args: argparse.Namespace) -> int:
    from mrmotion.cli.outputs import check_outputs
    from mrmotion.scans.io import load_scan, save_scan
    from mrmotion.simulation import simulate

    check_outputs([args.output], [args.scan], overwrite=args.overwrite)
    moved = simulate(
        load_scan(args.scan),
        seed=args.seed,
        severity=args.severity,
        pattern=args.pattern,
        axis=AXES.index(args.axis),
        noise=args.noise,
        parallel=not args.no_parallel,
        order=args.order,
    )
    save_scan(moved, args.output, description=f"DERIVED: simulated {args.pattern} by MRMotion")
    return 0
