"""Things outside the repository that some tests need."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def missing(reason):
    """Skip on a developer's machine; fail in CI, where nothing may go untested."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def shared_file(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        missing(f"needs ../shared/{name}")
    return path


def shared_data(name):
    return shared_file(f"data/{name}")


def program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    missing(f"needs {names[0]} on PATH")
