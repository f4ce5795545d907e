"""``mrmotion evaluate detection``: how well each way of detecting motion agrees with ratings."""

import argparse
import sys
from pathlib import Path

from mrmotion.cli.train_dhogm import add_case_arguments


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "detection",
        help="repeat the DHoGM paper's experiments on rated scans",
        description="Score the published rule, our verdict and common metrics against ratings: as shipped, "
        "refitted in folds split by person, and refitted with each site left out.",
    )
    add_case_arguments(parser, "scans")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="also write the tables and the figure here"
    )
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="from `mrmotion train dhogm` (default: shipped)"
    )
    parser.add_argument(
        "--folds", type=int, choices=range(2, 21), default=5, metavar="N", help="2 to 20 (default: 5)"
    )
    parser.add_argument(
        "--noise-sweep",
        type=int,
        default=0,
        metavar="N",
        help="add rising noise to N good scans (the paper's Figure 5)",
    )
    parser.add_argument("--mriqc", type=Path, metavar="TABLE", help="MRIQC's group_T1w.tsv, for more rows")
    parser.add_argument(
        "--metric",
        action="append",
        metavar="COLUMN",
        help="of MRIQC's table; may be repeated (default: summary_bg_stdv, cjv, efc)",
    )
    parser.set_defaults(run=run, parser=parser)


def run(args: argparse.Namespace) -> int:
    if args.metric and not args.mriqc:
        args.parser.error("--metric needs --mriqc")

    from mrmotion.dhogm.model import load_model
    from mrmotion.evaluation import detection, detection_report
    from mrmotion.evaluation.detection_noise import NoiseStep, sweep_noise
    from mrmotion.training.dhogm_cases import read_cases
    from mrmotion.training.ratings import read_ratings

    model = load_model(args.model)
    others = []
    if args.mriqc:
        metrics = args.metric or ["summary_bg_stdv", "cjv", "efc"]
        others = detection.mriqc_rows(read_ratings(args.table), args.mriqc, metrics, args.folds)
    trials = []
    sweeps: list[list[NoiseStep]] = []
    for case in read_cases(args.table, args.root, args.simulate, first=args.first):
        trials.append(detection.run_trial(case, model))
        if case.truth.kind == "rated" and case.truth.score == 1 and len(sweeps) < args.noise_sweep:
            sweeps.append(sweep_noise(case.truth.name, case.head, model))
    rows = detection.compare(trials, model, args.folds) + others
    print(detection_report.summary(rows, trials, sweeps, model))
    if args.output:
        detection_report.write(args.output, rows, trials, sweeps, model)
        print(f"Wrote {args.output}.", file=sys.stderr)
    return 0
