"""Printing results: on standard output as text or JSON, with errors and progress on standard error."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

from mrmotion.cohort.sources import Source
from mrmotion.cohort.study import run_study
from mrmotion.cohort.task import Row, Settings
from mrmotion.errors import MRMotionError
from mrmotion.scans.io import naming
from mrmotion.scans.mark import NO_PROOF


def print_one(path: str, work: Callable[[], Row], *, as_json: bool) -> int:
    """Print the row that ``work`` makes of one scan, or its error, and give the exit status."""
    try:
        with naming(path):
            row = work()
    except MRMotionError as error:
        row = {"error": str(error)}
    print_row({"path": path, **row}, as_json=as_json)
    return 1 if "error" in row else 0


def print_row(row: Row, *, as_json: bool, brief: bool = False, folder: Path | None = None) -> None:
    """``folder`` is the study's, from which a row's ``output`` leads."""
    if "error" in row:
        print(f"mrmotion: {_printable(row['error'])}", file=sys.stderr)
    if as_json:
        print(json.dumps(row), flush=True)
    elif "error" not in row:
        motion = "no visible motion" if row["grade"] == "none" else f"{row['grade']} motion"
        lines = [f"{row['path']}: {row['verdict']}, {motion} (p_motion {row['p_motion']:.2f})"]
        if "message" in row:
            lines += [row["message"]] if not brief or row["status"] != "corrected" else []
            lines += [f"Wrote {Path(folder or '', row['output'])}"] if "output" in row else []
        elif not brief:
            lines += [row["advice"], *(f"- {reason}" for reason in row["reasons"])]
        elif row["advice"] == NO_PROOF:
            lines += [NO_PROOF]
        print("\n  ".join(map(_printable, lines)), flush=True)


def run_and_print(sources: Sequence[Source], settings: Settings, args: argparse.Namespace) -> int:
    """Run a study as the command's options say, and give the exit status."""
    folder = Path(args.output) if args.output else None
    rows = run_study(
        sources, settings, folder=folder, jobs=args.jobs, scheduler=args.scheduler, overwrite=args.overwrite
    )
    counts: Counter[str] = Counter()
    many = len(sources) > 1
    with closing(rows):
        for row in _with_bar(rows, len(sources)) if many else rows:
            counts[row.get("verdict", "error")] += 1
            print_row(row, as_json=args.json, brief=many, folder=folder)
    if many:
        tally = f"{counts['good']} good, {counts['poor']} poor, {counts['error']} not judged"
        print(f"{len(sources)} scans: {tally}.", file=sys.stderr)
    if folder:
        print(f"Report: {folder / settings.command}.html, with the table beside it.", file=sys.stderr)
    return 1 if counts["error"] else 0


def _with_bar(rows: Iterable[Row], total: int) -> Iterator[Row]:
    from tqdm import tqdm

    on_screen = sys.stderr.isatty()
    in_a_log = {"mininterval": 30, "bar_format": "{l_bar}{r_bar}\n"}
    with tqdm(total=total, unit="scan", **({} if on_screen else in_a_log)) as bar:
        for row in rows:
            if on_screen:
                bar.clear()
            yield row
            bar.update()
            if on_screen:
                bar.refresh()


def _printable(text: str) -> str:
    """A file's name may hold control characters, which would act on the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
