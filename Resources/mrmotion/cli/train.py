"""``mrmotion train``: fit either method."""

import argparse
from pathlib import Path

from mrmotion.cli import train_dhogm
from mrmotion.cli.tables import table_in
from mrmotion.training.presets import PHASES, PRESETS

PURPOSES = {
    "mamoc": "train Correct's network through every phase of a recipe",
    "pretrain": "teach Correct's network to rebuild masked still heads",
    "finetune": "teach it to remove motion",
    "finish": "adapt it briefly to real pairs",
}


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    methods = subparsers.add_parser("train", help="train on your own scans (needs the train extra)")
    choices = methods.add_subparsers(dest="part", metavar="WHAT", required=True)
    for name, purpose in PURPOSES.items():
        parser = choices.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        parser.add_argument(
            "table",
            type=table_in("train"),
            help="a folder from `mrmotion prepare`, or a table of rated scans",
        )
        parser.add_argument(
            "-o", "--output", type=Path, required=True, metavar="FOLDER", help="the same again resumes"
        )
        parser.add_argument("--root", type=Path, metavar="FOLDER", help="where the scans are")
        parser.add_argument(
            "--recipe", default="shipped", help=f"a TOML file, or {', '.join(PRESETS)} (default: shipped)"
        )
        parser.add_argument("--start", type=Path, metavar="FILE", help="the model to begin from")
        parser.add_argument(
            "--hold-out",
            type=int,
            choices=range(91),
            default=15,
            metavar="PERCENT",
            help="of the people, kept for validation (default: 15)",
        )
        parser.add_argument(
            "--minutes", type=_minutes, default=0, metavar="M", help="train this long, whatever the steps"
        )
        parser.add_argument("--device", metavar="D", help="cpu, cuda or mps (default: the best that works)")
        parser.add_argument(
            "--workers", type=int, choices=range(129), default=0, metavar="N", help="processes that simulate"
        )
        parser.set_defaults(run=run)
    train_dhogm.add_parser(choices)


def _minutes(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise argparse.ArgumentTypeError(f"{text!r} is not a time above 0")
    return float(text)


def run(args: argparse.Namespace) -> int:
    from mrmotion.training.mamoc import train_mamoc
    from mrmotion.training.recipe import load_recipe

    recipe = load_recipe(args.recipe)
    model = train_mamoc(
        recipe,
        args.table,
        args.output,
        phases=[args.part] if args.part in PHASES else list(recipe.phases),
        root=args.root,
        start=args.start,
        hold_out=args.hold_out / 100,
        device=args.device,
        workers=args.workers,
        minutes=args.minutes,
    )
    print(model)
    return 0
