import pytest
from django.core.management import CommandError, call_command, get_commands, load_command_class

from evaluation.views.new_run_forms import EndpointsForm, RetryForm
from evaluation.views.studies import LinkForm, StudyForm
from gateway.models import Endpoint
from gateway.views.endpoints import EndpointForm
from generation.views.planning import RewritesForm
from jobs import control
from review.views.exercises import SampleForm
from tests.jobs.handlers import start

GOOD = ["100000", "100,000", "100，000", "１００，０００", "１０００００", " 100 000 ", "100\u202f000", "10,0000"]
BAD = ["1,5", "100,00", "100.000", "0,100", ",100", "10⁵", "1e5", "很多", "1" * 5000]


@pytest.mark.parametrize("typed", GOOD + BAD, ids=lambda typed: ascii(typed[:12]))
def test_a_jobs_page_reads_a_budget_as_it_is_written_or_refuses_it(cast, typed):
    job = start(cast.project, {}, token_budget=5)
    control.cancel(job=job, actor=None)
    status = cast.lead.browser.post(f"/jobs/{job.pk}", {"token_budget": typed}).status_code
    job.refresh_from_db()
    assert (status, job.token_budget) == ((302, 100_000) if typed in GOOD else (400, 5))


@pytest.mark.parametrize(
    ("form", "name"),
    [
        (RewritesForm, "token_budget"),
        (EndpointsForm, "token_budget"),
        (EndpointsForm, "max_tokens"),
        (RetryForm, "max_tokens"),
        (EndpointForm, "max_tokens"),
        (StudyForm, "sample"),
        (LinkForm, "cap"),
        (SampleForm, "size"),
    ],
)
def test_each_form_lets_the_comma_through_the_browser_and_reads_it(form, name):
    field = form.base_fields[name]
    assert (field.widget.input_type, field.clean("１，０２４")) == ("text", 1024)


@pytest.mark.parametrize(
    "line",
    [
        "generate som --writer w --token-budget",
        "job retry ID --token-budget",
        "evaluate som 1.0 --model m --token-budget",
        "evaluate som 1.0 --model m --max-tokens",
    ],
)
def test_each_command_reads_a_number_with_commas(line):
    name, *words = line.split()
    parser = load_command_class(get_commands()[name], name).create_parser("sombench", name)
    assert vars(parser.parse_args([*words, "100,000"]))[words[-1][2:].replace("-", "_")] == 100_000
    with pytest.raises(CommandError, match="such as 100000 or 100,000"):
        parser.parse_args([*words, "1,5"])


def test_an_endpoints_limit_may_have_a_comma(db):
    call_command(
        "endpoint", *["add", "m", "--base-url", "http://127.0.0.1:9/v1", "--model", "m", "--max-tokens", "8,192"]
    )
    assert Endpoint.objects.get().max_tokens == 8192
