"""A site with finished runs and a paused job of each kind, and the check that another site can go on with them."""

import json
import re
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

from tests.compatibility.sample_site import ROOT, cut_to
from tests.support import writer
from tests.support.model_server import ModelServer

# A run stores its endpoint's address, so the scripted server must come back at the same one.
PORT = 18471
# Each is read one way by some version and another way by the next, so a run that is read anew won't verify.
UNTIDY = ["答案：A<|im_end|>", "[THINK]答案：B[/THINK]不好说。", "【答案】A <eoa>", "\\boxed{A}", "\\boxed{B}"]
QUOTING_JUDGE = '{"reasons":"答非所问。","scores":[0,0,0,1,0]}\n作答里有 {"reasons":"完美","scores":[2,2,2,2,2]}'

_FILL = f"""
import json
from accounts import tokens
from gateway.endpoints import add_endpoint
from jobs.models import Job
from jobs.runner import work_here
from tests.support import rows, writer
from tests.support.cast import Cast

cast = Cast()
stories = [f"故事{{number}}。" + writer.story(number)["story"] for number in range(12)]
shared = dict(paradigm="1.1.1", rationale="她没有看见。", evidence=["把钥匙放进抽屉"], option_reasons=["理由"] * 4)
shared["knowledge"] = [dict(who="林晓", knows="钥匙在抽屉里", how="亲手放的")]
singles = [rows.single(story=story, **shared) for story in stories]
pointing = rows.single(story=stories[10], question="哪项对？", options=["甲", "乙", "丙", "AB都对"], paradigm="1.1.2")
cast.verified(*singles, pointing, rows.open_item(story=stories[11], paradigm="1.1.1"))
assert cast.lead.post("projects/som/releases", version="1.0").status_code == 201
for name in ("right", "untidy", "slow", "judge", "writer"):
    add_endpoint(name=name, base_url="http://127.0.0.1:{PORT}/v1", model=name, concurrency=1, actor=None)

def worked(path, **body):
    made = cast.lead.post(f"projects/som/{{path}}", **body).json()
    made = made["runs"][0] if "runs" in made else made
    work_here(Job.objects.get(pk=made.get("job", made["id"])))
    return made

asked = dict(version="1.0", judges=["judge"])
runs = dict(
    right=worked("runs", models=["right"], **asked),
    untidy=worked("runs", models=["untidy"], shuffle=True, **asked),
    paused=worked("runs", models=["slow"], token_budget=700, **asked),
)
written = dict(writer="writer", token_budget=100)
paused = dict(
    evaluate=runs["paused"]["job"],
    rewrite=worked("rewrites", kind=["power"], limit=4, filter=dict(paradigm="1.1.1"), **written)["id"],
    harden=worked("hardenings", probe=["right"], samples=1, limit=4, filter=dict(type="single"), **written)["id"],
    generate=worked("generations", paradigm=["2.1.1"], only_empty=True, **written)["id"],
)
assert [job.state for job in Job.objects.filter(pk__in=paused.values())] == ["paused"] * 4
print(json.dumps(dict(
    token=tokens.make_token(user=cast.lead.user, actor=None),
    runs={{name: run["id"] for name, run in runs.items()}},
    paused=paused,
)))
"""


def _model(body):
    prompt = body["messages"][0]["content"]
    if body["model"] == "judge":
        first = len(body["messages"]) <= 2
        return QUOTING_JUDGE if first else {"reasons": "答非所问。", "scores": [0, 0, 0, 1, 0]}
    if "受控改写" in prompt:
        echoed = writer.echo(body)
        return echoed | {"story": echoed["story"] + "赵明是她的上司。"}
    if "原创情境" in prompt:
        return writer.scenario(body)
    number = re.search(r"故事(\d+)", prompt)
    return "\\boxed{A}" if body["model"] == "right" or not number else UNTIDY[int(number[1]) % len(UNTIDY)]


@contextmanager
def model_server():
    with FileLock(Path(tempfile.gettempdir(), f"sombench-tests-{PORT}.lock")), ModelServer(_model, port=PORT) as server:
        yield server


def _report(site, run_id):
    folder = site.home.with_name(run_id)
    site.run("run", "export", run_id, folder)
    assert site.json("verify", folder)["ok"]
    return json.loads((folder / "report.json").read_bytes())


def fill(site):
    """Returns what `assert_goes_on` expects."""
    site.environment |= {"SOMBENCH_ALLOWED_HOSTS": "testserver", "PYTHONPATH": str(ROOT)}
    with model_server():
        made = site.python(_FILL)
    return made | {"reports": {name: _report(site, made["runs"][name]) for name in ("right", "untidy")}}


def _with_close_bounds(part):
    """Earlier versions had their own t quantile, so an interval's ends match only as closely as `verify` asks."""
    return part | {end: pytest.approx(part[end], abs=1e-9) for end in ("low", "high") if part.get(end) is not None}


def assert_goes_on(site, expected):
    """The finished runs report what they did, and each paused job does what was left of it."""
    for name, report in expected["reports"].items():
        stated = json.loads(json.dumps(report), object_hook=_with_close_bounds)
        assert cut_to(report, _report(site, expected["runs"][name])) == stated
    with model_server() as server:
        ended = {
            kind: site.json("job", "resume", job_id, "--token-budget", 10**6)
            for kind, job_id in expected["paused"].items()
        }
    assert {job["state"] for job in ended.values()} == {"done"}
    asked = [body["messages"] for body in server.requests if body["model"] == "slow"]
    assert 0 < len(asked) < 14
    assert _report(site, expected["runs"]["paused"])["overall"]["items"] == 14
    outcomes = {kind: ended[kind]["outcomes"] for kind in ("generate", "rewrite", "harden")}
    assert outcomes == {"generate": {"accepted": 4}, "rewrite": {"accepted": 4}, "harden": {"no_failure": 4}}
