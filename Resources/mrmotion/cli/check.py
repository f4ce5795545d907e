"""``mrmotion check``."""

import argparse
from pathlib import Path
from typing import Any

from mrmotion.cli.options import add_cohort_options, add_scan_options


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "check",
        help="say whether the head moved",
        description="Say whether the head moved in each 3D T1w scan, how sure that is, and what to do.",
        epilog="The exit status is 0 when every scan was judged, whatever the verdicts; 1 when one was not.",
    )
    add_scan_options(parser)
    parser.add_argument("--map", type=Path, metavar="FILE", help="write the motion map of one scan")
    parser.add_argument("--model", metavar="FILE", help="a model from `mrmotion train dhogm`")
    add_cohort_options(parser).add_argument(
        "-o", "--output", metavar="FOLDER", help="write a table, a report and BIDS derivatives; resumes"
    )
    parser.set_defaults(run=run, wrong_call=parser.error)


def run(args: argparse.Namespace) -> int:
    from mrmotion.cli.rows import print_one, run_and_print
    from mrmotion.cohort.sources import find_sources
    from mrmotion.cohort.start_up import preload
    from mrmotion.cohort.task import Settings

    if args.maps and not args.output:
        args.wrong_call("--maps needs an output folder (-o); for one scan, use --map FILE")
    sources = find_sources(args.scans)
    path = sources[0].path
    if len(sources) == 1:
        preload("mrmotion.cohort.process")
    if args.map or args.mask:
        if len(sources) > 1 or args.output or args.scheduler:
            args.wrong_call(
                "--map and --mask are for one scan, without -o; for many maps, use -o FOLDER --maps"
            )
        return print_one(path, lambda: _check_one(path, args), as_json=args.json)
    if args.model and len(sources) > 1:
        from mrmotion.dhogm.model import load_model

        load_model(args.model)  # one message for a bad model, and not one a scan
    return run_and_print(sources, Settings("check", model=args.model, force=args.force, maps=args.maps), args)


def _check_one(path: str, args: argparse.Namespace) -> dict[str, Any]:
    from mrmotion.cli.outputs import check_outputs
    from mrmotion.cohort.process import save_map
    from mrmotion.dhogm.check import check

    check_outputs([args.map] if args.map else [], [path, args.mask], overwrite=args.overwrite)
    checked = check(path, mask=args.mask, model=args.model, force=args.force)
    if args.map:
        save_map(checked, args.map)
    return checked.to_dict(plots=False)
