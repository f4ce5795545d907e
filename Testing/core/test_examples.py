"""The examples in docstrings run as tests."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

import mrmotion

PACKAGE = Path(mrmotion.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for path in sorted(PACKAGE.rglob("*.py"))
    if re.search(r">>> (?!.*SKIP)", path.read_text("utf-8")) and path.name != "__init__.py"
]


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_examples(name):
    results = doctest.testmod(import_module(name))
    assert results.attempted and not results.failed
