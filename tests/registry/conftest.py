import pytest

from moodstream.kafka.registry.client import RegistryClient
from moodstream.kafka.registry.decoder import RegistryDecoder
from moodstream.kafka.registry.settings import RegistrySettings
from support.registry import RegistryServer


@pytest.fixture
def registry():
    with RegistryServer() as server:
        yield server


@pytest.fixture
def client(registry):
    return RegistryClient(RegistrySettings((registry.url,)))


@pytest.fixture
def decoder(client):
    return RegistryDecoder(client)
