"""Starting and working runs as a lead's browser or script would."""

import re

from jobs.models import Job
from jobs.runner import work_here
from tests.support import rows

A, B = "\\boxed{A}", "\\boxed{B}"


def singles(count, **fields):
    return [rows.single(story=f"故事{number}。", paradigm="1.1.1", **fields) for number in range(count)]


def work():
    for job in Job.objects.filter(state="running").order_by("number"):
        work_here(job)


def finished(lab, path="projects/som/runs", **body):
    """The ids of the runs."""
    response = lab.cast.lead.post(path, **body)
    assert response.status_code == 201, response.text
    work()
    return [run["id"] for run in response.json()["runs"]]


def signature(response):
    assert response.status_code == 200, re.findall(r'class="[^"]*fault[^<]*', response.text)
    return re.search(r'name="start" value="(\w+)"', response.text)[1]
