import os
from pathlib import Path

import pytest
from hypothesis import settings

from moodstream import Scorer
from support.broker import Broker
from support.prerequisites import require_program, skip_or_fail
from support.stream import Stream
from support.tiny import TinyBuilds

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=300)
settings.load_profile("seeded")

DATA = os.environ.get("MOODSTREAM_DATA")
for name in [name for name in os.environ if name.startswith("MOODSTREAM_") and name != "MOODSTREAM_DATA"]:
    del os.environ[name]  # they could point the tests at a real cluster
os.environ["OMP_NUM_THREADS"] = "1"  # torch's threads would spin while the other test process has their core


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process takes the tests that share the tiny builds, so that each is built once."""
    for item in items:
        if "tiny" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("tiny"))


@pytest.fixture(scope="session")
def data():
    if not DATA:
        skip_or_fail("MOODSTREAM_DATA does not name the directory of data sets")
    return Path(DATA)


@pytest.fixture(scope="session")
def scorer():
    return Scorer(cache_megabytes=0)  # or it would hide a score that depends on its batch


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    require_program("java")
    require_program("mvn")
    with Broker(tmp_path_factory.mktemp("kafka")) as running:
        yield running


@pytest.fixture
def stream(broker, tmp_path):
    """Its topics are not created yet."""
    fresh = Stream(broker, tmp_path)
    yield fresh
    fresh.close()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return TinyBuilds(tmp_path_factory.mktemp("tiny"))
