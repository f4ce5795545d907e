"""``mrmotion train dhogm``: fit the check to a site's own rated scans."""

import argparse
import sys
from pathlib import Path

from mrmotion.cli.tables import table_in

ENOUGH = 20


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "dhogm",
        help="fit the motion check to rated scans",
        description="Fit the motion check to rated scans. Use the result with `mrmotion check --model FILE`.",
    )
    add_case_arguments(parser, "train")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="the model to write (.json)"
    )
    parser.add_argument(
        "--from-scratch",
        action="store_true",
        help="fit the filters, the plane reader and the verdict anew, in place of adapting the shipped one; "
        "needs --simulate, and many heads",
    )
    parser.add_argument(
        "--steps",
        type=int,
        default=40_000,
        metavar="N",
        help="of the filters, from scratch; the plane reader gets its share (default: %(default)s)",
    )
    parser.set_defaults(run=run, parser=parser)


def add_case_arguments(parser: argparse.ArgumentParser, part: str) -> None:
    parser.add_argument(
        "table",
        type=table_in(part),
        help="CSV or TSV with a column of scans and one of ratings (1 good, 2 medium, 3 unusable); "
        "MR-ART's scores.tsv; ABIDE's three raters; or a folder from `mrmotion prepare`",
    )
    parser.add_argument(
        "--root", type=Path, metavar="FOLDER", help="where the scans are (default: beside the table)"
    )
    parser.add_argument(
        "--simulate",
        type=int,
        choices=range(101),
        default=0,
        metavar="N",
        help="also simulate N motions, on varied scanners, from each good scan (0 to 100)",
    )
    parser.add_argument(
        "--first", type=int, metavar="N", help="simulate only from the first N good scans (default: from all)"
    )


def run(args: argparse.Namespace) -> int:
    if args.output.suffix.lower() != ".json":
        args.parser.error("the output must be a .json file")
    if args.steps < 20:
        args.parser.error("--steps must be at least 20")
    if args.from_scratch and (not args.simulate or (args.first is not None and args.first < 1)):
        args.parser.error("--from-scratch needs --simulate: only simulations tell how much damage was done")

    from mrmotion.dhogm.model import load_model, save_model
    from mrmotion.training.dhogm import adapt_model, fit_model, measure
    from mrmotion.training.dhogm_cases import read_cases

    cases = read_cases(args.table, args.root, args.simulate, first=args.first)
    if args.from_scratch:
        scans = read_cases(args.table, args.root, 0, report=lambda message: None)
        model = fit_model(scans, cases, name=args.output.stem, steps=args.steps)
    else:
        base = load_model()
        samples = [measure(case, base.filters, base.reader) for case in cases]
        model = adapt_model(base, samples, name=args.output.stem)
    save_model(model, args.output)
    if min(model.recipe["good"], model.recipe["poor"]) < ENOUGH:
        print(f"With under {ENOUGH} good or poor cases, expect little from this fit.", file=sys.stderr)
    print(
        f"Fitted to {model.recipe['good']} good and {model.recipe['poor']} poor cases of "
        f"{model.recipe['people']} people, and wrote {args.output}.\n"
        "`mrmotion evaluate detection` on the same table shows how such a fit does on people left out.",
        file=sys.stderr,
    )
    return 0
