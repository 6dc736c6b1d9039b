import pytest

from gateway import provider_errors
from tests.gateway.harness import Bench
from tests.support.model_server import ModelServer


@pytest.fixture
def bench(cast, monkeypatch):
    monkeypatch.setattr(provider_errors, "FIRST_WAIT", 0.001)
    with ModelServer(lambda body: "好。") as server:
        yield Bench(cast.project, server)


@pytest.fixture
def admin(cast):
    return cast.add("admin", admin=True)
