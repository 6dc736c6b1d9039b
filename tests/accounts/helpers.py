"""What people do with their accounts, through the pages."""

import re
from urllib.parse import urlsplit

from django.test import Client

from accounts.models import AuditEvent

PASSWORD = "plum-rain-in-june"


def secret_on(response):
    assert response.status_code == 200
    return re.search(r'class="secret" readonly value="([^"]+)"', response.text)[1]


def link_on(response):
    return urlsplit(secret_on(response)).path


def choose_password(link, password=PASSWORD, *, client=None, **fields):
    return (client or Client()).post(link, {"password": password, "repeat": password, **fields})


def log_in(name, password=PASSWORD, *, address="192.0.2.1", **fields):
    return Client(REMOTE_ADDR=address).post("/login", {"username": name, "password": password, **fields})


def events(action):
    """(actor, target) of each, the oldest first."""
    return list(AuditEvent.objects.filter(action=action).order_by("pk").values_list("actor__username", "target"))
