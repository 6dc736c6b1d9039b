import io
import json
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from accounts.models import Member, Project, User
from tests.accounts.helpers import choose_password, events, log_in


def run(*arguments):
    out = io.StringIO()
    call_command(*arguments, stdout=out, stderr=io.StringIO())
    return out.getvalue()


def follow(link):
    return choose_password(urlsplit(link.strip()).path).status_code


def status_with(token):
    return Client().get("/api/v1/projects", headers={"Authorization": f"Bearer {token}"}).status_code


def test_project_create_makes_a_chinese_project_with_the_taxonomy_and_its_own_canary(db):
    assert json.loads(run("project", "create", "one", "--json")) == {"slug": "one"}
    run("project", "create", "two", "--name", "Second", "--language", "en")
    one, two = Project.objects.order_by("slug")
    assert [(each.name, each.language) for each in (one, two)] == [("one", "zh"), ("Second", "en")]
    assert one.taxonomy.filter(code="1.1.1").exists()
    assert one.canary != two.canary
    assert run("project", "list").split() == ["one", "two"]


@pytest.mark.parametrize(("slug", "message"), [("som", "exists"), ("Not a slug", "lower-case")])
def test_project_create_refuses_a_taken_or_malformed_slug(cast, slug, message):
    with pytest.raises(CommandError, match=message):
        run("project", "create", slug)


def test_user_add_gives_the_roles_and_prints_a_link_that_works_once(cast):
    link = run("user", "add", "wang", "--project", "som", "--role", "editor", "--role", "reviewer")
    assert Member.objects.get(user__username="wang").roles == ["reviewer", "editor"]
    assert (follow(link), follow(link), log_in("wang").status_code) == (302, 404, 302)
    assert events("user.created")[-1] == (None, "wang")


@pytest.mark.parametrize(
    ("flags", "marked"), [((), (False, False)), (("--admin",), (True, False)), (("--scripted",), (False, True))]
)
def test_user_add_marks_admins_and_scripts(db, flags, marked):
    assert set(json.loads(run("user", "add", "wang", *flags, "--json"))) == {"user", "link"}
    assert User.objects.values_list("is_admin", "is_scripted").get() == marked


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ann"], "user join ann"),
        (["ANN"], "taken"),
        (["operator"], "taken"),
        (["two words"], "no spaces"),
        (["\udcff"], "no spaces"),
        (["wang", "--project", "som"], "go together"),
        (["wang", "--role", "lead"], "go together"),
        (["wang", "--project", "none", "--role", "lead"], "Projects: som"),
        (["wang", "--project", "\udcff", "--role", "lead"], "Projects: som"),
        (["wang", "--project", "som", "--role", "king"], "invalid choice"),
    ],
)
def test_a_refused_user_add_says_why_and_leaves_no_account(cast, arguments, message):
    before = User.objects.count()
    with pytest.raises(CommandError, match=message):
        run("user", "add", *arguments)
    assert User.objects.count() == before


def test_user_join_adds_roles(cast):
    reply = json.loads(run("user", "join", "ann", "--project", "som", "--role", "editor", "--json"))
    assert reply == {"user": "ann", "roles": ["reviewer", "editor"]}


def test_user_reset_ends_the_old_link_and_is_audited_as_the_operator(cast):
    old, new = run("user", "reset", "ann"), run("user", "reset", "ann")
    assert (follow(old), follow(new)) == (404, 302)
    assert events("user.password_link") == [(None, "ann")] * 2


def test_user_token_prints_a_token_alone_and_user_revoke_ends_all_of_that_users(cast):
    tokens = [run("user", "token", name).removesuffix("\n") for name in ("ann", "ann", "ben")]
    assert list(map(status_with, tokens)) == [200, 200, 200]
    assert json.loads(run("user", "revoke", "ann", "--json"))["revoked"] == 2
    assert list(map(status_with, tokens)) == [401, 401, 200]


# A name typed in another encoding reaches Python with a lone surrogate.
@pytest.mark.parametrize("name", ["nobody", "\udcff"])
@pytest.mark.parametrize("action", ["reset", "token", "revoke"])
def test_an_unknown_user_is_a_message(db, action, name):
    with pytest.raises(CommandError, match="There is no user"):
        run("user", action, name)
