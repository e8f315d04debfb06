"""What some tests need from the machine. They skip without it, except in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def skip_or_fail(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_program(name):
    found = shutil.which(name, path=os.pathsep.join([*map(str, ROOT.glob(".tools/*/bin")), os.environ["PATH"]]))
    return found or skip_or_fail(f"{name} is not installed")
