"""``mrmotion prepare``: from downloaded data sets to scans for training and testing."""

import argparse
from pathlib import Path

from mrmotion.cli.options import count


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "prepare",
        help="pair, align and split data sets for training (needs the train extra)",
        description="Find the brain in each scan, lay each still scan onto the same person's moved ones, and "
        "split the people into training and test. `train` and `evaluate` take the resulting folder.",
    )
    add = parser.add_argument
    add(
        "sources",
        nargs="+",
        type=Path,
        metavar="DATA",
        help="a BIDS data set, a folder, or a table of rated scans",
    )
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="the same again resumes")
    add("--root", type=Path, metavar="FOLDER", help="where a table's scans are (default: beside it)")
    add(
        "--preset",
        choices=("native", "paper"),
        default="native",
        help="native only aligns each pair rigidly (default); "
        "paper conforms, defaces, warps to a template and normalises",
    )
    add("--size", type=int, choices=(256, 128), help="conform to 256^3 (the paper preset's default) or 128^3")
    add("--deface", action="store_true", help="remove the face, as the paper preset always does")
    add(
        "--test",
        type=int,
        choices=range(101),
        default=30,
        metavar="PERCENT",
        help="of the people (default: 30)",
    )
    add("--seed", type=int, default=0, metavar="N", help="of the split (default: 0)")
    add("--template-people", type=count, default=20, metavar="N", help="from each data set (default: 20)")
    add("--template-rounds", type=count, default=3, metavar="N", help="of refining a template (default: 3)")
    add("-j", "--jobs", type=count, default=1, metavar="N", help="scans or people at once (default: 1)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from mrmotion.cohort.sources import find_sources
    from mrmotion.mamoc.preprocessing import Preprocessing
    from mrmotion.training.preparation.listing import list_scans
    from mrmotion.training.preparation.prepare import Settings, prepare

    def find(folder: Path) -> list[Path]:
        paths = [Path(source.path) for source in find_sources([str(folder)])]
        return [
            path for path in paths if path != folder and args.output.resolve() not in path.resolve().parents
        ]

    entries, missing = list_scans(args.sources, find, args.root)
    paper = args.preset == "paper"
    preprocessing = Preprocessing(args.size or (256 if paper else 0), args.deface or paper, paper)
    settings = Settings(args.seed, args.test, args.template_people, args.template_rounds)
    print(prepare(entries, args.output, preprocessing, settings, missing=missing, jobs=args.jobs))
    return 0
