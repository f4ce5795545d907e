"""The scans that a data folder's manifest.tsv lists."""

import csv


def listed_scans(data):
    with (data / "manifest.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def unseen_paths(data, start):
    """The test scans whose paths in the folder begin with ``start``."""
    rows = listed_scans(data)
    return [data / row["path"] for row in rows if row["use"] == "test" and row["path"].startswith(start)]
