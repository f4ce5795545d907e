"""``mrmotion evaluate``: measure a method against the truth."""

import argparse

from mrmotion.cli import evaluate_detection


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "evaluate", help="measure the check on rated scans (needs the train extra)"
    )
    evaluate_detection.add_parser(parser.add_subparsers(dest="part", metavar="WHAT", required=True))
