"""``mrmotion evaluate correction``: how close each way of correcting comes to the still scan."""

import argparse
import shutil
import sys
from pathlib import Path

from mrmotion.cli.tables import table_in
from mrmotion.errors import MRMotionError

BASELINES = ("blur", "nlmeans", "ants", "mcflirt")


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "correction",
        help="repeat the MAMOC paper's experiments on moved and still scans",
        description="Compare models and baselines on people who were scanned both moving and still.",
    )
    add = parser.add_argument
    add("table", type=table_in("test"), help="a folder from `mrmotion prepare`, or a table of rated scans")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="the same again reuses its work")
    add("--root", type=Path, metavar="FOLDER", help="where the table's scans are")
    add("--only", default="", metavar="TEXT", help="only the moved scans with this in their names")
    add("--size", type=int, choices=(256, 128), help="conform to 256^3 or 128^3 first (default: as they are)")
    for option, metavar, purpose in [
        ("--model", "[NAME=]FILE", "a row for this model; the first is tested against the rest"),
        ("--outputs", "[NAME=]FOLDER", "a row for another tool's corrected scans"),
        ("--labels", "[ROW=]FOLDER", "a segmenter's label maps: of the scans as given, or of a row's"),
    ]:
        add(option, type=_named, action="append", default=[], metavar=metavar, help=f"{purpose}; repeatable")
    add("--baselines", nargs="*", choices=BASELINES, help="default: all, with mcflirt where FSL is installed")
    add("--always", action="store_true", help="apply the models in full, whatever the check says")
    add("--device", metavar="D", help="cpu, cuda or mps (default: the fastest present)")
    add("--no-atropos", action="store_true", help="leave out SNR, CNR and Atropos's Dice, which are slow")
    add("--save", action="store_true", help="write each row's scans too, for a segmenter")
    parser.set_defaults(run=run, wrong_call=parser.error)


def _named(text: str) -> tuple[str, Path]:
    name, _, path = ("", "", text) if "=" not in text or Path(text).exists() else text.partition("=")
    if not Path(path).expanduser().exists():
        raise argparse.ArgumentTypeError(f"{path} does not exist")
    return name, Path(path).expanduser()


def run(args: argparse.Namespace) -> int:
    baselines = args.baselines
    if not shutil.which("mcflirt"):
        if baselines is None:
            baselines = [name for name in BASELINES if name != "mcflirt"]
            print("There is no MCFLIRT row: FSL's mcflirt is not on the PATH.", file=sys.stderr)
        elif "mcflirt" in baselines:
            raise MRMotionError("mcflirt is not on the PATH. Install FSL, or leave that baseline out.")

    from mrmotion.evaluation.correction import methods
    from mrmotion.evaluation.correction.experiment import run_experiment

    rows = [
        *(methods.BASELINES[name] for name in dict.fromkeys(BASELINES if baselines is None else baselines)),
        *(methods.of_folder(name, folder) for name, folder in args.outputs),
    ]
    models = [
        methods.of_model(name, file, device=args.device, always=args.always)
        for name, file in args.model or [("MAMOC", None)]
    ]
    summary = run_experiment(
        args.table,
        args.output,
        [*models, *rows],
        root=args.root,
        only=args.only,
        size=args.size,
        atropos=not args.no_atropos,
        labels=dict(args.labels),
        save=args.save,
    )
    print(summary)
    print(f"Wrote {args.output}.", file=sys.stderr)
    return 0
