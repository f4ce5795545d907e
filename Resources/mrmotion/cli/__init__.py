"""The ``mrmotion`` command. Each subcommand's module has ``add_parser``; heavy imports wait for ``run``."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from mrmotion import __version__
from mrmotion.cohort.threads import share_cores
from mrmotion.errors import MRMotionError

COMMANDS = ("check", "correct", "demo", "simulate", "prepare", "train", "evaluate")
RESEARCH = ("prepare", "train", "evaluate")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mrmotion", description="Check and correct head motion in T1-weighted brain MRI."
    )
    parser.add_argument("--version", action="version", version=f"mrmotion {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in COMMANDS:
        import_module(f"{__name__}.{name}").add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0 for success, 1 for a failure and 2 for a wrong call."""
    args = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may not know a letter of a file's name
    if args.command not in RESEARCH:
        share_cores()
    try:
        return args.run(args)
    except BrokenPipeError:  # as after `| head`; Python would complain again on leaving
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (MRMotionError, OSError) as error:
        print(f"mrmotion: {error}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if args.command not in RESEARCH:
            raise
        advice = 'In the checkout, run: pip install ".[train]". Only Python 3.12 and 3.13 get all of it.'
        print(f"mrmotion: {error}. {advice}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("mrmotion: interrupted.", file=sys.stderr)
        return 130
