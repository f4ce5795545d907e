"""Fixtures and settings shared by every test."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real scans, which is no part of the repository. Tests that need it skip without it."""
    folder = Path(os.environ.get("MRMOTION_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not (folder / "manifest.tsv").is_file():
        pytest.skip(f"no real scans in {folder}; set MRMOTION_DATA")
    return folder
