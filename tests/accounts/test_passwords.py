from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.conf import settings
from django.test import Client
from django.utils import timezone

from accounts import users
from accounts.models import PasswordLink
from sombench_core.errors import Invalid
from tests.accounts.helpers import PASSWORD, choose_password, events, link_on, log_in

NEW = "osmanthus-in-autumn"


@pytest.fixture
def new_link(cast):
    root = cast.add("root", admin=True)
    return lambda: link_on(root.browser.post(f"/site/users/{cast.ann.user.pk}/password-link"))


@pytest.fixture
def passwords(cast):
    for person in (cast.ann, cast.ben):
        users.set_password(user=person.user, password=PASSWORD)


def fail_logins(name, times=settings.AXES_FAILURE_LIMIT):
    return [log_in(name, "wrong").status_code for _attempt in range(times)]


def test_a_password_link_sets_the_password_and_both_steps_are_audited(new_link):
    client = Client()
    choose_password(new_link(), client=client)
    assert client.get("/p/som").status_code == 200
    assert log_in("ann").status_code == 302
    assert (events("user.password_link"), events("user.password_set")) == ([("root", "ann")], [("ann", "ann")])


def test_not_even_a_lead_can_make_a_password_link(cast):
    path = f"/site/users/{cast.ann.user.pk}/password-link"
    assert {person.browser.post(path).status_code for person in (cast.lead, cast.ann)} == {403}
    assert Client().post(path).url.startswith("/login")
    assert not PasswordLink.objects.exists()


def test_a_password_link_works_once(new_link):
    link = new_link()
    choose_password(link)
    assert choose_password(link, NEW).status_code == 404
    assert log_in("ann").status_code == 302


def test_a_new_password_link_ends_the_old(new_link):
    old, new = new_link(), new_link()
    assert (choose_password(old).status_code, choose_password(new).status_code) == (404, 302)


def test_a_password_link_expires(new_link):
    link = new_link()
    PasswordLink.objects.update(expires_at=timezone.now())
    assert choose_password(link).status_code == 404


def test_a_weak_password_keeps_the_link_usable(new_link):
    link = new_link()
    assert (choose_password(link, "12345678").status_code, choose_password(link).status_code) == (400, 302)


def test_a_reset_logs_out_the_accounts_other_browsers(cast, passwords, new_link):
    cast.ann.page("/p/som")
    choose_password(new_link(), NEW)
    cast.ann.page("/p/som", 302)


def test_changing_ones_password_needs_the_current_one(cast, passwords):
    assert choose_password("/account/password", NEW, client=cast.ann.browser, current="wrong").status_code == 400
    assert choose_password("/account/password", NEW, client=cast.ann.browser, current=PASSWORD).status_code == 302
    cast.ann.page("/p/som")
    assert (log_in("ann").status_code, log_in("ann", NEW).status_code) == (200, 302)


def test_changing_ones_password_ends_an_unused_password_link(cast, passwords, new_link):
    link = new_link()
    choose_password("/account/password", NEW, client=cast.ann.browser, current=PASSWORD)
    assert choose_password(link).status_code == 404


@pytest.mark.parametrize("name", ["ann", "nobody", "lead"])
def test_a_failed_login_does_not_tell_whether_the_account_exists(passwords, name):
    assert "The name or the password is wrong." in log_in(name, "wrong").text


@pytest.mark.parametrize("name", ["x" * 500, ""])
def test_a_malformed_name_is_refused_on_the_form(db, name):
    assert log_in(name).context["form"].errors


@pytest.mark.parametrize(("asked", "reached"), [("/account", "/account"), ("https://elsewhere.example/", "/")])
def test_a_login_goes_on_only_to_a_page_of_this_site(passwords, asked, reached):
    assert log_in("ann", next=asked).url == reached


def test_five_failed_logins_lock_out_that_name_at_that_address_and_nobody_else(passwords):
    assert fail_logins("ann") == [200, 200, 200, 200, 429]
    assert log_in("ann").status_code == 429
    assert log_in("ben").status_code == 302
    assert log_in("ann", address="192.0.2.2").status_code == 302


def test_a_guesser_at_the_same_address_does_not_lock_someone_out_of_a_browser_that_they_have_used(passwords):
    anns, bens = Client(REMOTE_ADDR="192.0.2.1"), Client(REMOTE_ADDR="192.0.2.1")
    for browser, name in ((anns, "ann"), (bens, "ben")):
        browser.post("/login", {"username": name, "password": PASSWORD})
        browser.post("/logout")
    fail_logins("ann")
    fail_logins("ann\t")
    right = {"username": "ann", "password": PASSWORD}
    assert [browser.post("/login", right).status_code for browser in (anns, bens)] == [302, 429]
    anns.post("/logout")
    assert [anns.post("/login", right | {"password": "wrong"}).status_code for _try in range(5)][-2:] == [200, 429]


def test_guesses_at_the_current_password_are_limited_and_not_stored(cast, passwords):
    def change(current):
        return choose_password("/account/password", NEW, client=cast.ann.browser, current=current).status_code

    assert [*(change("a-near-miss") for _try in range(5)), change(PASSWORD)] == [400, 400, 400, 400, 429, 429]
    stored = str(AccessAttempt.objects.values().get())
    assert NEW not in stored
    assert "a-near-miss" not in stored


def test_someone_elses_login_at_the_address_does_not_end_a_lockout(passwords):
    fail_logins("ann")
    log_in("ben")
    assert log_in("ann").status_code == 429


@pytest.mark.parametrize("spelling", [" ann ", "ａｎｎ"])
def test_another_spelling_of_the_name_gets_no_more_tries(passwords, spelling):
    fail_logins("ann")
    assert log_in(spelling).status_code == 429


def test_a_lockout_ends_with_time(passwords):
    fail_logins("ann")
    long_ago = timezone.now() - settings.AXES_COOLOFF_TIME - timedelta(minutes=1)
    AccessAttempt.objects.update(attempt_time=long_ago)
    assert log_in("ann").status_code == 302


def test_a_reset_ends_a_lockout(passwords, new_link):
    fail_logins("ann")
    choose_password(new_link(), NEW)
    assert log_in("ann", NEW).status_code == 302


def test_a_failed_login_does_not_store_what_was_typed_as_the_password(passwords):
    log_in("ann", NEW)
    assert NEW not in str(AccessAttempt.objects.values().get())


def test_a_name_logs_in_whatever_its_case_and_its_failures_count_together(cast, passwords):
    assert log_in("Ann", PASSWORD).status_code == 302
    assert [log_in(name, "wrong").status_code for name in ("ann", "Ann", "ANN", "aNN", "anN")][-1] == 429
    assert log_in("ann", PASSWORD).status_code == 429


def test_case_is_ignored_in_letters_beyond_z_too(cast):
    users.save_user(users.new_user(name="LÜ", password=PASSWORD), actor=None)
    assert log_in("lü", PASSWORD).status_code == 302
    with pytest.raises(Invalid, match="taken"):
        users.new_user(name="Lü")
