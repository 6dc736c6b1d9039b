import os
import signal
import subprocess
import threading
import time
from collections import Counter

import pytest

from tests.support import writer
from tests.support.model_server import ModelServer


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.slow
def test_a_worker_killed_in_the_middle_of_generation_loses_and_doubles_nothing(site):
    killed = threading.Event()

    def reply(body):
        if len(server.requests) > 8:
            killed.wait(120)
        return writer.scenario(body)

    def worker():
        return subprocess.Popen(
            site.command("worker"), env=site.environment, stderr=subprocess.DEVNULL, start_new_session=True
        )

    site.environment["SOMBENCH_LEASE_SECONDS"] = "3"
    with ModelServer(reply) as server:
        token = site.team({"lead": ["lead"]})["lead"]
        site.run("endpoint", "add", "writer", "--base-url", server.url, "--model", "m", "--concurrency", "3")
        site.serve()
        lead = site.client(token)
        job = lead.post("/projects/som/generations", json={"writer": "writer", "paradigm": ["1.1"]}).json()["id"]
        workers = [worker()]
        try:
            wait_until(
                lambda: len(server.requests) == 11 and lead.get("/projects/som/status").json()["candidates"] >= 24
            )
            os.killpg(workers[0].pid, signal.SIGKILL)
            killed.set()
            workers.append(worker())
            wait_until(lambda: lead.get(f"/jobs/{job}").json()["state"] == "done")
        finally:
            killed.set()
            for each in workers:
                each.kill()
                each.wait()
    records = lead.get("/projects/som/items?limit=1000").json()["results"]
    cells = Counter((each["paradigm"], each["perspective"], each["length"]) for each in records)
    assert (len(cells), set(cells.values())) == (20, {6})
    asked = Counter(body["seed"] for body in server.requests)
    assert set(asked.values()) == {1, 2}
    assert 23 <= asked.total() <= 26


@pytest.mark.slow
def test_the_three_commands_work_their_jobs_with_no_server_or_worker(site):
    def reply(body):
        prompt = body["messages"][0]["content"]
        if "受控改写" in prompt:
            return writer.outranked(writer.echo(body))
        return writer.scenario(body) if "原创情境" in prompt else "\\boxed{A}"

    with ModelServer(reply) as server:
        site.run("project", "create", "som")
        site.run("endpoint", "add", "m", "--base-url", server.url, "--model", "m")
        made = site.json("generate", "som", "--writer", "m", "--paradigm", "2.1.1", "--length", "short")
        assert (made["scenarios"], made["items"]) == (2, 12)
        assert site.json("rewrite", "som", "--writer", "m", "--kind", "power")["items"] == 12
        probed = site.json("harden", "som", "--writer", "m", "--probe", "m", "--type", "single", "--samples", "1")
        assert sum(probed["outcomes"].values()) == 2


@pytest.mark.slow
def test_two_jobs_with_the_same_work_run_at_once_and_make_each_thing_once(site):
    token = site.team({"lead": ["lead"]})["lead"]
    with ModelServer(writer.scenario, latency=0.2) as server:
        site.run("endpoint", "add", "writer", "--base-url", server.url, "--model", "m", "--concurrency", "4")
        site.serve()
        lead, jobs = site.client(token), []
        for _ in range(2):
            order = {"writer": "writer", "paradigm": ["1.1"], "only_empty": True}
            jobs.append(lead.post("/projects/som/generations", json=order).json())
            assert lead.post(f"/jobs/{jobs[-1]['id']}/cancel").status_code == 200
        for job in jobs:
            assert lead.post(f"/jobs/{job['id']}/resume").status_code == 200
        site.start("worker")
        wait_until(lambda: {job["state"] for job in lead.get("/projects/som/jobs").json()["results"]} == {"done"})
    cells = jobs[0]["units"]["waiting"]
    outcomes = sum((Counter(job["outcomes"]) for job in lead.get("/projects/som/jobs").json()["results"]), Counter())
    assert (outcomes["accepted"], outcomes["being_made"] + outcomes["already_made"]) == (cells, cells)
    assert (lead.get("/projects/som/status").json()["candidates"], len(server.requests)) == (6 * cells, cells)
