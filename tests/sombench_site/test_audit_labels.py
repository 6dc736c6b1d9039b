"""An endpoint's changes, as the audit log words them."""

from gateway.endpoints import add_endpoint, change_endpoint


def test_it_names_the_fields_as_the_form_does_and_says_what_became_of_the_key(cast, settings, tmp_path):
    settings.HOME = tmp_path
    endpoint = add_endpoint(name="m", base_url="http://127.0.0.1/v1", model="m", api_key="a-key", actor=None)
    change_endpoint(endpoint=endpoint, actor=None, base_url="http://127.0.0.1/v2", concurrency=2)
    page = cast.add("root", admin=True).page("/site")
    assert ("Base URL, Calls at once" in page, "Removed, because the base URL changed" in page) == (True, True)
    assert "api_key" not in page
