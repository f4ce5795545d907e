"""``mrmotion evaluate``: measure a method against the truth."""

import argparse

from mrmotion.cli import evaluate_correction, evaluate_detection


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("evaluate", help="repeat the papers' experiments (needs the train extra)")
    parts = parser.add_subparsers(dest="part", metavar="WHAT", required=True)
    evaluate_correction.add_parser(parts)
    evaluate_detection.add_parser(parts)
