import pytest

from annotation.flags.raising import open_flags
from gateway.models import Endpoint
from jobs.models import Job
from jobs.runner import work_here
from tests.support.screener import Screener


class Lab:
    def __init__(self, cast, model):
        self.cast, self.model, self.names = cast, model, []

    def screener(self, findings=None, answer="A"):
        """They are named a, b and so on."""
        script, name = Screener(findings, answer), "abcd"[len(self.names)]
        script.server = self.model(script, name)
        Endpoint.objects.filter(name=name).update(model=f"model-{name}")
        self.names.append(name)
        return script

    def ask(self, by=None, **body):
        return (by or self.cast.lead).post("projects/som/screenings", **{"screener": self.names, "seed": 1, **body})

    def preview(self, **body):
        return self.ask(dry_run=True, **body).json()

    def start(self, **body):
        response = self.ask(**body)
        assert response.status_code == 201, response.text
        return Job.objects.get(pk=response.json()["id"])

    def work(self, job):
        work_here(job)
        assert not job.units.filter(cause="bug").exists()
        return self.cast.lead.get(f"jobs/{job.pk}").json()

    def screen(self, **body):
        return self.work(self.start(**body))

    def act(self, job_id, verb, **body):
        assert self.cast.lead.post(f"jobs/{job_id}/{verb}", **body).status_code == 200
        return Job.objects.get(pk=job_id)

    def flags(self):
        return sorted(open_flags().filter(source="model").values_list("revision__question", "kind", "quote"))


@pytest.fixture
def lab(cast, model):
    return Lab(cast, model)
