"""A scripted server, an endpoint that points at it, and a running unit that asks it."""

from functools import cached_property

from gateway.calls import ask
from gateway.endpoints import add_endpoint, change_endpoint, endpoint_named
from gateway.structured import ask_for
from jobs import units
from jobs.control import start_job
from tests.support.model_server import in_turn

KEY = "sk-test-7Hq2mXv9LbT4cRw8ZpK3nYd6"
PROMPT = [{"role": "user", "content": "小明知道吗？"}]


def ask_once(unit):
    """A job's handler."""
    return {"text": ask(endpoint=endpoint_named("writer"), unit=unit, step="write", messages=PROMPT).text}


class Bench:
    def __init__(self, project, server):
        self.project = project
        self.server = server
        self.endpoint = add_endpoint(name="writer", base_url=server.url, model="m-1", actor=None)

    def set(self, **settings):
        self.endpoint = change_endpoint(endpoint=self.endpoint, actor=None, **settings)

    def script(self, *replies):
        self.server.reply = in_turn(*replies)

    def job(self, size=1, token_budget=None):
        return start_job(
            project=self.project,
            actor=None,
            kind="generate",
            handler="tests.gateway.harness.ask_once",
            params={},
            units=[(f"unit {number}", {}) for number in range(size)],
            width=1,
            token_budget=token_budget,
            wake=False,
        )

    @cached_property
    def unit(self):
        return units.claim(job_id=self.job().pk)[0]

    def ask(self, step="write", messages=PROMPT, **more):
        return ask(endpoint=self.endpoint, unit=self.unit, step=step, messages=messages, **more)

    def ask_for(self, shape, step="write", **more):
        return ask_for(shape, endpoint=self.endpoint, unit=self.unit, step=step, messages=PROMPT, **more)

    @property
    def requests(self):
        return self.server.requests
