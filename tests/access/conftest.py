import pytest
from django.db import transaction

from tests.access.callers import Lab
from tests.blindness.conftest import no_template_contexts  # noqa: F401
from tests.support.model_server import ModelServer
from tests.support.replay import from_empty_tables


@pytest.fixture(scope="package")
def _lab(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), transaction.atomic(), ModelServer(lambda body: "好。") as model:
        with from_empty_tables():
            lab = Lab(model.url)
        yield lab
        transaction.set_rollback(True)


@pytest.fixture
def lab(_lab, db):
    return _lab
