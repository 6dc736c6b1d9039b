import io
import json
from contextlib import ExitStack

import pytest
from django.core.management import CommandError, call_command

from gateway.endpoints import add_endpoint
from tests.support.model_server import ModelServer


class Lab:
    """Scripted models, and the commands that evaluate them, run in this process."""

    def __init__(self, cast, folder, stack):
        self.cast, self.folder, self._stack = cast, folder, stack
        self.warnings = self.error = ""

    def model(self, name, reply, **settings):
        server = self._stack.enter_context(ModelServer(reply if callable(reply) else lambda body: reply))
        add_endpoint(
            name=name, base_url=server.url, actor=None, **{"model": f"{name}-7b", "max_retries": 0, **settings}
        )
        return server

    def judge(self, name, total):
        """`total` may be a function of the request."""

        def reply(body):
            given = total(body) if callable(total) else total
            if not isinstance(given, int):
                return given
            return {"reasons": "理由。", "scores": [min(2, max(0, given - 2 * place)) for place in range(5)]}

        return self.model(name, reply)

    def release(self, *rows, **options):
        return self.cast.released(*rows, **options)

    def command(self, *arguments, ok=True):
        out, err, self.error = io.StringIO(), io.StringIO(), ""
        try:
            call_command(*map(str, arguments), "--json", stdout=out, stderr=err)
        except CommandError as error:
            self.error = str(error)
        self.warnings = err.getvalue()
        assert ok == (not self.error), self.error
        return json.loads(out.getvalue() or "null")

    def printed(self, *arguments):
        out = io.StringIO()
        call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
        return out.getvalue()

    def evaluate(self, *flags, model="m", version="1.0", out="out", ok=True):
        named = [*([version] if version else []), *(["--model", model] if model else [])]
        return self.command("evaluate", "som", *named, *flags, "--out", self.folder / out, ok=ok)

    def file(self, name, out="out"):
        return json.loads((self.folder / out / name).read_bytes())

    def records(self, out="out"):
        return [json.loads(line) for line in (self.folder / out / "records.jsonl").read_bytes().splitlines()]


@pytest.fixture
def lab(cast, tmp_path):
    with ExitStack() as stack:
        yield Lab(cast, tmp_path, stack)
