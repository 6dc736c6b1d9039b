import pytest
from django.db import transaction

from tests.access.callers import Lab
from tests.support.model_server import ModelServer


@pytest.fixture(autouse=True)
def _no_template_contexts(monkeypatch):
    monkeypatch.setattr("django.test.client.store_rendered_templates", lambda *args, **kwargs: None)


@pytest.fixture(scope="package")
def _lab(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic(), ModelServer(lambda body: "好。") as model:
        yield Lab(model.url)
        transaction.set_rollback(True)


@pytest.fixture
def lab(_lab, db):
    return _lab
