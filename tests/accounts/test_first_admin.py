import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from django.test import Client
from django.utils import timezone

from accounts import first_admin, users
from accounts.models import FirstAdminLink, User

PASSWORD = "plum-rain-in-june"


def link():
    return f"/first-admin/{first_admin.new_link()}"


def filled(name, password=PASSWORD):
    return {"username": name, "password": password, "repeat": password}


def test_the_link_makes_an_admin_who_is_logged_in_and_ends_every_link(client, db):
    assert "no account yet" in client.get("/login").text
    before_a_restart, after = link(), link()
    weak = client.post(before_a_restart, filled("林", "12345678"))
    assert (weak.status_code, 'value="林"' in weak.text) == (400, True)
    assert client.post(before_a_restart, filled("林"))["Location"] == "/"
    assert client.get("/site").status_code == 200
    for again in (before_a_restart, after):
        refused = Client().post(again, filled("second"))
        assert (refused.status_code, "has an account already" in refused.text) == (404, True)
    assert list(User.objects.values_list("username", "is_admin")) == [("林", True)]
    assert first_admin.new_link() is None
    assert "no account yet" not in Client().get("/login").text


def test_an_account_that_a_command_makes_meanwhile_ends_the_link(client, db):
    address = link()
    assert client.get(address).status_code == 200
    users.save_user(users.new_user(name="ann"), actor=None)
    assert client.post(address, filled("late")).status_code == 404
    assert User.objects.count() == 1


def test_a_wrong_or_expired_link_makes_nobody(client, db):
    address = link()
    assert client.post(address[:-1], filled("guess")).status_code == 404
    FirstAdminLink.objects.update(expires_at=timezone.now())
    assert "Start the server again" in client.post(address, filled("late")).text
    assert not User.objects.exists()


@pytest.mark.slow
def test_of_people_who_use_the_printed_links_at_once_only_one_becomes_admin(site):
    links = []
    for _start in "12":
        site.kill()
        site.serve("serve", "--processes", 2)
        site.server.stdout.readline()
        links.append(site.server.stdout.readline().strip())
    assert all(re.fullmatch(rf"{site.url}/first-admin/\w{{40}}", each) for each in links)

    def claim(number):
        with httpx.Client(trust_env=False, timeout=60) as browser:
            browser.get(links[number % 2])
            form = filled(f"admin{number}") | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            return browser.post(links[number % 2], data=form).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(claim, range(4))) == [302, 404, 404, 404]
    assert "first-admin" not in site.log.read_text()
