"""Real workers and commands, stopped and killed while they work."""

import json
import os
import signal
import socket
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
HELD = {"wait_for": "go", "tokens": 1}


class Bench:
    """A site with a project, and a folder through which the handler shows what it has begun."""

    def __init__(self, site):
        self.site = site
        self.folder = site.home.parent
        site.environment.update(SOMBENCH_LEASE_SECONDS="2", PYTHONPATH=str(ROOT))
        self.token = site.team({"lead": ["lead"]})["lead"]

    def python(self, code):
        imports = "import json\nfrom accounts.models import Project\nfrom tests.jobs.handlers import start, worked\n"
        return json.loads(self.site.run("shell", "--no-imports", "-c", imports + code).stdout)

    def start(self, payloads, then="", **options):
        options["folder"] = str(self.folder)
        return self.python(f"print(json.dumps(start(Project.objects.get(), *{payloads!r}, **{options!r}).pk))\n{then}")

    def worked(self):
        return self.python("print(worked())")

    def begun(self):
        """(unit, process) for each time that a handler has started."""
        file = self.folder / "begun"
        return [tuple(map(int, line.split())) for line in file.read_text().splitlines()] if file.exists() else []

    def until(self, condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, self.site.log.read_text()
            time.sleep(0.05)

    def go(self):
        (self.folder / "go").touch()


@pytest.fixture
def bench(site):
    bench = Bench(site)
    yield bench
    assert "Traceback" not in site.log.read_text()


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.slow
def test_serve_replaces_a_killed_worker_with_nothing_lost_or_doubled_and_takes_it_along_when_killed(site, bench):
    again = "from jobs.wakeup import wake_a_worker\nfor _ in range(5): wake_a_worker()"
    job = bench.start([{"tokens": 1}] * 10 + [HELD] * 20, then=again, width=8)
    assert site.messages() == 6
    site.serve(worker=True)
    api = site.client(bench.token)
    bench.until(lambda: len(bench.begun()) == 18 and site.messages() == 0)
    assert not api.get(f"/jobs/{job}").json()["waits_for_worker"]

    os.kill(bench.begun()[0][1], signal.SIGKILL)
    bench.go()
    bench.until(lambda: api.get(f"/jobs/{job}").json()["state"] == "done")
    assert api.get(f"/jobs/{job}").json()["tokens"] == 30
    assert bench.worked() == list(range(1, 31))
    assert sorted(unit for unit, _ in bench.begun()) == sorted([*range(1, 31), *range(11, 19)])

    site.server.kill()
    bench.until(lambda: not is_alive(bench.begun()[-1][1]))
    site.server.communicate()
    site.server = None


@pytest.mark.slow
def test_two_workers_keep_to_the_width_with_the_broker_down_and_units_that_outlast_a_lease(site, bench):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        site.environment["CELERY_BROKER_URL"] = f"redis://:hunter2@127.0.0.1:{refusing.getsockname()[1]}/0"
        site.environment["SOMBENCH_LEASE_SECONDS"] = "4"
        job = bench.start([HELD] * 40, width=12)
        workers = [site.start("worker") for _ in range(2)]
        bench.until(lambda: len(bench.begun()) >= 12 and site.log.read_text().count("A worker is running") == 2)
        time.sleep(5)  # a whole lease, in which nothing may happen
        assert len(bench.begun()) == 12
        bench.go()
        bench.until(lambda: len(bench.begun()) >= 40)
        for worker in workers:
            worker.terminate()
        assert [worker.wait(60) for worker in workers] == [0, 0]
    assert site.json("job", "show", job)["state"] == "done"
    assert sorted(unit for unit, _ in bench.begun()) == list(range(1, 41))
    assert "hunter2" not in site.log.read_text()


@pytest.mark.slow
def test_ctrl_c_pauses_a_commands_job_and_resume_goes_on(site, bench):
    job = bench.start([HELD] * 4 + [{"wait_for": "later"}] * 2 + [{"fail": "timeout"}], width=4, wake=False)

    def interrupt(begun):
        command = site.start("job", "resume", job)
        bench.until(lambda: len(bench.begun()) == begun)
        waited = site.log.read_text().count("calls in flight")
        command.send_signal(signal.SIGINT)
        bench.until(lambda: site.log.read_text().count("calls in flight") > waited)
        return command

    # What is in flight is waited for, and kept.
    command = interrupt(4)
    bench.go()
    assert command.wait(60) == 130
    assert f"sombench job resume {job}" in site.log.read_text()
    # A second Ctrl-C drops it.
    command = interrupt(7)
    command.send_signal(signal.SIGINT)
    assert command.wait(60) == 130
    [shown] = site.json("job", "list", "som")["jobs"]
    assert (shown["state"], shown["cause"]) == ("paused", "interrupted")
    assert (shown["units"]["done"], shown["units"]["running"]) == (4, 0)

    (bench.folder / "later").touch()
    resumed = site.run("job", "resume", job, "--json", ok=False)
    assert json.loads(resumed.stdout)["units"] == {"waiting": 0, "running": 0, "done": 6, "failed": 1}
    assert f"sombench job retry {job}" in resumed.stderr
    assert site.json("job", "retry", job)["outcomes"] == {"accepted": 7}
    assert bench.worked() == list(range(1, 8))
