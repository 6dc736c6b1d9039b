import pytest

from tests.blindness.world import World


@pytest.fixture(autouse=True)
def _no_template_contexts(monkeypatch):
    # The test client copies the context of every template and widget, which is slow. These tests read only replies.
    monkeypatch.setattr("django.test.client.store_rendered_templates", lambda *args, **kwargs: None)


@pytest.fixture
def world(cast):
    return World(cast)
