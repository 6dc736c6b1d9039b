from contextlib import ExitStack
from functools import partial

import pytest

from gateway.endpoints import add_endpoint
from jobs.models import Job
from jobs.runner import work_here
from tests.support.model_server import ModelServer


@pytest.fixture
def model(db):
    """Starts a scripted server, as an endpoint of this name."""
    with ExitStack() as stack:

        def start(reply, name="writer"):
            server = stack.enter_context(ModelServer(reply))
            add_endpoint(name=name, base_url=server.url, model="m", actor=None)
            return server

        yield start


def run_job(cast, path, **body):
    """Starts a job through the API, works it, and returns its results."""
    path = path if "/" in path else f"projects/som/{path}"
    response = cast.lead.post(path, **{"writer": "writer", "seed": 1, **body})
    assert response.status_code == 201, response.text
    job = Job.objects.get(pk=response.json()["id"])
    work_here(job)
    assert not job.units.filter(cause="bug").exists()
    return cast.lead.get(f"jobs/{job.pk}/results").json()["results"]


@pytest.fixture
def run(cast):
    return partial(run_job, cast)


@pytest.fixture
def bank(cast):
    return lambda **query: cast.lead.get("projects/som/items", limit=1000, **query).json()["results"]
