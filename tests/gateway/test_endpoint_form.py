"""The endpoint's form in an old tab, and the way to it from a paused job."""

import pytest

from accounts.models import AuditEvent
from gateway.models import Endpoint
from jobs.runner import work_here
from tests.gateway.harness import KEY
from tests.gateway.test_stored_keys import OTHER, PAGE, form, key_file, patch, sent  # noqa: F401
from tests.support.model_server import Fault


def filled(response):
    """What a browser would send from this page."""
    values = {field.name: field.value() for field in response.context["form"] if field.name != "api_key"}
    return {name: "on" if value is True else value for name, value in values.items() if value not in (None, False)}


def test_an_old_form_is_refused_and_saving_again_keeps_both_changes(admin, bench):
    old = filled(admin.browser.get(PAGE)) | {"concurrency": 2, "timeout": 7}
    moved = f"{bench.server.url}/new"
    patch(admin, base_url=moved, model="m-2", api_key=KEY, timeout=8, max_tokens=20000, stream=True)
    newer = Endpoint.objects.values().get()
    refused = admin.browser.post(PAGE, old | {"api_key": OTHER})
    assert (refused.status_code, Endpoint.objects.values().get(), OTHER in refused.text) == (400, newer, False)
    for said in ("changed after you opened", "<dd>m-2</dd>", "Another is stored", "paste it again before"):
        assert said in refused.text
    assert f'name="shown" value="{filled(refused)["shown"]}"' in refused.text
    assert admin.browser.post(PAGE, filled(refused)).status_code == 302
    assert Endpoint.objects.values().get() == newer | {"concurrency": 2, "timeout": 7}


def test_a_new_key_alone_makes_a_form_old_but_what_calls_learn_does_not(admin, bench):
    opened = filled(admin.browser.get(PAGE))
    Endpoint.objects.update(quirks=["no_seed"])
    assert admin.browser.post(PAGE, opened).status_code == 302
    patch(admin, api_key=KEY)
    assert admin.browser.post(PAGE, opened | {"api_key": OTHER}).status_code == 400


def test_pasting_a_key_and_removing_it_at_once_is_refused(admin, bench):
    bench.set(api_key=KEY)
    refused = admin.browser.post(PAGE, form(bench, api_key=OTHER, remove_key="on"))
    assert (refused.status_code, "Do only one" in refused.text, sent(admin, bench.server)) == (400, True, KEY)


def test_the_audit_log_records_what_became_of_the_key(admin, bench):
    for change in ({"api_key": KEY}, {"api_key": OTHER}, {"model": "m-2"}, {"api_key": ""}, {"api_key": KEY}):
        patch(admin, **change)
    patch(admin, base_url=f"{bench.server.url}/new")
    told = [each.detail.get("stored_key") for each in AuditEvent.objects.filter(actor=admin.user).order_by("pk")]
    assert told == ["added", "replaced", None, "removed", "added", "dropped"]


@pytest.mark.parametrize("fault", [Fault.bad_key(), Fault.error(402, "No credit."), Fault.error(405, "No.")])
def test_a_paused_job_links_an_admin_to_its_endpoint_and_names_the_admins_to_others(cast, bench, fault):
    bench.script(fault)
    work_here(job := bench.job())
    assert "whoever runs the server" in cast.lead.page(f"/jobs/{job.pk}")
    assert f'href="{PAGE}"' in cast.add("root", "lead", admin=True).page(f"/jobs/{job.pk}")
    page = cast.lead.page(f"/jobs/{job.pk}")
    assert ("the endpoint “writer”. Ask root." in page, PAGE in page) == (True, False)
