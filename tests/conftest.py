import os
from pathlib import Path

import pytest
from django.utils import translation

from tests.support.cast import Cast
from tests.support.site import Site, missing


@pytest.fixture(autouse=True)
def _english():
    # A request in Chinese leaves its language active in the thread.
    with translation.override("en"):
        yield


@pytest.fixture
def cast(db):
    return Cast()


@pytest.fixture
def site(tmp_path):
    """A site of its own, reached only by commands and HTTP."""
    with Site(tmp_path / "home") as site:
        yield site


@pytest.fixture
def tombench():
    files = sorted(Path(os.environ.get("SOMBENCH_PUBLIC_DATA", "/nowhere"), "tombench").glob("*.jsonl"))
    if not files:
        missing("ToMBench: set SOMBENCH_PUBLIC_DATA to a folder that holds tombench/*.jsonl")
    return files
