import pytest
from django.test import Client
from django.utils import timezone

from accounts import team, throttling
from accounts.models import WrongGuess
from tests.blindness.sweep import routes

LINKS = [path.partition("<")[0] + "wrong" + path.partition(">")[2] for path, *_ in routes() if "secret>" in path]


def guess_token(address="127.0.0.1"):
    return Client(REMOTE_ADDR=address).get("/api/v1/projects", HTTP_AUTHORIZATION="Bearer somb_wrong")


def use_up_the_guesses():
    assert {guess_token().status_code for _guess in range(throttling.LIMIT)} == {401}


@pytest.mark.parametrize("link", LINKS)
def test_wrong_links_and_tokens_count_together(db, link):
    for _guess in range(throttling.LIMIT - 1):
        throttling.is_one_too_many("127.0.0.1")
    assert [Client().post(link).status_code for _guess in range(2)] == [404, 429]
    assert (guess_token().status_code, guess_token()["Retry-After"]) == (429, "900")


def test_right_links_and_tokens_still_work_at_the_guessers_address(lab):
    cast = lab.cast
    use_up_the_guesses()
    secret = team.invite(project=cast.project, roles=["reviewer"], actor=cast.lead.user)
    assert (Client().get(f"/join/{secret}").status_code, cast.ann.get("projects").status_code) == (200, 200)
    assert (guess_token().status_code, guess_token("192.0.2.2").status_code) == (429, 401)


def test_the_limit_is_logged_once_and_ends_with_time_and_no_address_is_stored(db, caplog):
    use_up_the_guesses()
    guess_token()
    assert caplog.text.count("wrong links or tokens have come from 127.0.0.1") == 1
    assert WrongGuess.objects.count() == throttling.LIMIT
    assert "127.0.0.1" not in str(list(WrongGuess.objects.values()))
    WrongGuess.objects.update(at=timezone.now() - throttling.WINDOW)
    assert (guess_token().status_code, WrongGuess.objects.count()) == (401, 1)
