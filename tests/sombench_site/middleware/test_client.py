from ipaddress import ip_network

import pytest
from axes.models import AccessAttempt
from django.test import Client


@pytest.mark.parametrize(
    ("proxies", "peer", "forwarded", "counted"),
    [
        ("", "127.0.0.1", "203.0.113.9", "127.0.0.1"),
        ("127.0.0.1", "198.51.100.7", "203.0.113.9", "198.51.100.7"),
        ("127.0.0.1", "127.0.0.1", "192.0.2.1, 203.0.113.9", "203.0.113.9"),
        ("127.0.0.1", "::ffff:127.0.0.1", "2001:db8::1", "2001:db8::1"),
        ("127.0.0.1 10.0.0.0/8", "127.0.0.1", "192.0.2.1, 203.0.113.9, 10.1.2.3", "203.0.113.9"),
        ("127.0.0.1", "127.0.0.1", "192.0.2.1, unknown", "127.0.0.1"),
    ],
)
def test_a_failed_login_counts_for_the_address_that_a_trusted_proxy_saw(
    db, settings, proxies, peer, forwarded, counted
):
    settings.TRUSTED_PROXIES = [ip_network(each) for each in proxies.split()]
    Client(REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded).post("/login", {"username": "ann", "password": "wrong"})
    assert AccessAttempt.objects.get().ip_address == counted


def test_a_host_that_is_not_allowed_is_named_with_what_to_do(client, db):
    page = client.get("/login", HTTP_HOST="192.168.1.20:8000", HTTP_ACCEPT_LANGUAGE="zh-CN")
    assert page.status_code == 400
    assert "把 192.168.1.20 加入 SOMBENCH_ALLOWED_HOSTS" in page.text
    assert "add lab to" in client.get("/api/v1/schema", HTTP_HOST="lab").json()["detail"]
    assert "<script>" not in client.get("/login", HTTP_HOST="<script>").text
