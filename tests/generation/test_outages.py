"""Each kind of job, with each of its endpoints dead in turn."""

import pytest

from gateway import provider_errors
from jobs import control
from jobs.models import Job
from jobs.runner import work_here
from tests.support import rows, writer
from tests.support.model_server import Fault

TRIAL = {"trial": {}, "models": ["tested"], "judges": ["judge"]}
PANEL = {"writer": "writer", "probe": ["tested"], "judge": ["judge"], "samples": 1}
JOBS = [
    ("runs", TRIAL, "tested", "answered"),
    ("runs", TRIAL, "judge", "answered"),
    ("hardenings", PANEL, "tested", "no_failure"),
    ("hardenings", PANEL, "judge", "no_failure"),
    ("generations", {"writer": "writer", "paradigm": ["2.1.1"], "only_empty": True}, "writer", "accepted"),
    ("rewrites", {"writer": "writer", "kind": ["power"], "filter": {"type": "single"}}, "writer", "accepted"),
]


def writes(body):
    if "原创情境" in body["messages"][0]["content"]:
        return writer.scenario(body)
    return writer.outranked(writer.echo(body))


@pytest.mark.parametrize(("path", "body", "dead", "outcome"), JOBS)
def test_a_job_pauses_with_every_unit_waiting_and_then_finishes(cast, model, monkeypatch, path, body, dead, outcome):
    monkeypatch.setattr(provider_errors, "FIRST_WAIT", 0.0001)
    grounds = {"rationale": "她没有看见。", "evidence": ["把钥匙放进抽屉"], "option_reasons": ["理由"] * 4}
    knowledge = [{"who": "林晓", "knows": "钥匙在抽屉里", "how": "亲手放的"}]
    story = writer.story(1)["story"]
    cast.load(rows.open_item(), rows.single(story=story, paradigm="1.1.1", knowledge=knowledge, **grounds))
    replies = {"writer": writes, "tested": lambda body: "\\boxed{A}", "judge": lambda body: {"scores": [2] * 5}}
    servers = {name: model(reply, name) for name, reply in replies.items()}
    servers[dead].reply = lambda body: Fault.error(503, "No backend is up.")
    started = cast.lead.post(f"projects/som/{path}", **body)
    assert started.status_code == 201, started.text
    job = Job.objects.get(state="running")
    work_here(job)
    assert (job.state, {unit.state for unit in job.units.all()}) == ("paused", {"waiting"})
    assert f"{dead}: HTTP 503: No backend is up." in cast.lead.page(f"/jobs/{job.pk}")
    servers[dead].reply = replies[dead]
    control.resume(job=job, actor=None, wake=False)
    work_here(job)
    assert {(unit.state, unit.outcome) for unit in job.units.all()} == {("done", outcome)}
