"""A site whose draft repair paused after a faulty reply, and the check that another site can go on with it."""

from tests.compatibility.sample_site import ROOT
from tests.support import writer
from tests.support.model_server import ModelServer

_FILL = """
import json
from gateway.endpoints import add_endpoint
from jobs.models import Job
from jobs.runner import work_here
from tests.support import rows, writer
from tests.support.cast import REVISE, Cast

cast = Cast()
[item] = cast.load(rows.single(story=writer.OPENING, paradigm="1.1.1"))
cast.ann.review(REVISE)
cast.ben.review(REVISE)
add_endpoint(name="writer", base_url={url!r}, model="writer", actor=None)
started = cast.lead.post(f"items/{{item.pk}}/draft-repairs", writer="writer", token_budget=100)
job = Job.objects.get(pk=started.json()["id"])
work_here(job)
assert (job.state, job.units.get().calls.count()) == ("paused", 1)
print(json.dumps(dict(job=job.pk)))
"""


def _model(body):
    """Its first draft quotes what isn't in the story. Told so, it corrects that."""
    item = writer.single("改好的问题？") | ({"evidence": ["不在故事里"]} if len(body["messages"]) == 1 else {})
    return {"story": writer.OPENING, "knowledge": [], "item": item, "note": "改了问法。"}


def fill(site):
    """Returns what `assert_goes_on` expects."""
    site.environment |= {"SOMBENCH_ALLOWED_HOSTS": "testserver"}
    site.environment.setdefault("PYTHONPATH", str(ROOT))
    with ModelServer(_model) as server:
        return site.python(_FILL.format(url=server.url))


def assert_goes_on(site, expected):
    """The reply that was paid for is used: the writer is asked only for the correction."""
    with ModelServer(_model) as server:
        site.run("endpoint", "set", "writer", "--base-url", server.url)
        job = site.json("job", "resume", expected["job"], "--token-budget", 10**6)
    assert (job["state"], job["outcomes"]) == ("done", {"drafted": 1})
    [request] = server.requests
    assert "不在故事里" in request["messages"][-1]["content"]
