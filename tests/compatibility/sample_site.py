"""A site with something in nearly every table, and the check that another site holds the same."""

import json
import tarfile
from pathlib import Path

import httpx

from tests.support.cast import PASS
from tests.support.site import Site

FIXTURES = Path(__file__).with_name("fixtures")
ROOT = Path(__file__).parents[2]
PASSWORD = "throwaway-password-7"

# It runs inside the site, under today's code or the first version's, and prints what that version answers.
_FILL = f"""
import json
from accounts import tokens, users
from gateway.models import Endpoint
from releases.models import Release
from tests.blindness.world import World
from tests.support.cast import Cast

cast = Cast()
seat = World(cast).seat(cast.ben, 3)
Endpoint.objects.update(retired=True)  # its server is gone
users.set_password(user=cast.ann.user, password={PASSWORD!r})
print(json.dumps({{
    "tokens": {{name: tokens.make_token(user=getattr(cast, name).user, actor=None) for name in ("lead", "ben")}},
    "status": cast.funnel(),
    "items": cast.lead.get("projects/som/items").json()["results"],
    "seat": seat,
    "digest": Release.objects.get().digest,
}}))
"""


def fill(site):
    """Returns what `assert_holds` expects."""
    site.environment |= {"SOMBENCH_ALLOWED_HOSTS": "testserver"}
    site.environment.setdefault("PYTHONPATH", str(ROOT))
    return site.python(_FILL)


def unpacked(archive, folder):
    """A data folder as an earlier version left it, on SQLite."""
    with tarfile.open(archive) as packed:
        packed.extraction_filter = getattr(tarfile, "tar_filter", None)
        packed.extractall(folder)
    return Site(folder / "home", postgres="")


def first_version(folder):
    return unpacked(FIXTURES / "first-version-home.tar.xz", folder / "first")


def first_answers():
    return json.loads((FIXTURES / "first-version.json").read_bytes())


def log_in(client, name, password=PASSWORD):
    client.get("/login")
    form = {"username": name, "password": password, "csrfmiddlewaretoken": client.cookies["csrftoken"]}
    return client.post("/login", data=form)


def cut_to(earlier, now):
    """Without the fields that later versions have added."""
    if isinstance(earlier, dict) and isinstance(now, dict):
        return {name: cut_to(earlier[name], now[name]) for name in earlier if name in now}
    if isinstance(earlier, list) and isinstance(now, list) and len(earlier) == len(now):
        return [cut_to(*pair) for pair in zip(earlier, now, strict=True)]
    return now


def assert_holds(site, expected):
    """The served site answers as the sample did, and its work goes on: the open seat is finished here."""
    lead, ben = (site.client(expected["tokens"][name]) for name in ("lead", "ben"))
    seat = expected["seat"]
    now = {
        "status": lead.get("/projects/som/status").json(),
        "items": lead.get("/projects/som/items").json()["results"],
        "seat": ben.get(f"/assignments/{seat['id']}").json(),
    }
    for name, answer in now.items():
        assert cut_to(expected[name], answer) == expected[name]
    with httpx.Client(base_url=site.url, trust_env=False, timeout=60) as browser:
        assert log_in(browser, "ann").status_code == 302

    verdicts = {item["id"]: PASS | ({"matched": True} if item["type"] == "open" else {}) for item in seat["items"]}
    assert ben.post(f"/assignments/{seat['id']}/verdicts", json={"verdicts": verdicts}).json()["stage"] == "done"
    assert lead.post("/projects/som/releases", json={"version": "later"}).status_code == 201

    site.run("release", "export", "som", "1.0", site.home.with_name(f"{site.home.name}-1.0"))
    assert site.json("verify", site.home.with_name(f"{site.home.name}-1.0"))["digest"] == expected["digest"]
