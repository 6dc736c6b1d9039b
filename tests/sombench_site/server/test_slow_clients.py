"""The real server, with no proxy in front of it."""

import json
import os
import signal
import socket
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from http.client import HTTPResponse
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from sombench_site.server import http
from tests.compatibility.sample_site import PASSWORD, log_in
from tests.support import rows
from tests.support.site import Site

pytestmark = pytest.mark.slow
MB = 1 << 20
UPLOAD = "/api/v1/projects/som/imports"
AS_ON_MACOS = (
    "import os, sys; from sombench_site import cli\n"
    "def fork(): raise RuntimeError('forked')\n"
    "def run(arguments, original=cli.execute_from_command_line):\n"
    "    import sombench_site.urls, sombench_site.operations.cleanup\n"
    "    os.fork, sys.platform = fork, 'darwin'\n"
    "    original(arguments)\n"
    "cli.execute_from_command_line = run; cli.main()"
)


@pytest.fixture(scope="module")
def lab(tmp_path_factory, _migrated):
    with Site(tmp_path_factory.mktemp("slow") / "home", copy_of=_migrated) as site:
        site.token = site.team({"lead": ["lead"]}, password=PASSWORD)["lead"]
        site.serve("serve", "--processes", 1)
        yield site


def connect(url, sent=b""):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(60)
    client.connect(("127.0.0.1", urlsplit(url).port))
    client.sendall(sent)
    return client


def head(method, path, **headers):
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in {"Host": "localhost", **headers}.items()]
    return "\r\n".join([f"{method} {path} HTTP/1.1", *lines, "", ""]).encode()


def reply_to(client, method="GET"):
    with HTTPResponse(client, method=method) as reply:
        reply.begin()
        return reply.status, reply.read()


@contextmanager
def in_this_process(application):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server, ended = http.Server(application, listener, threads=2), threading.Event()
        loop = threading.Thread(target=server.serve_while, args=[lambda: not ended.is_set()])
        loop.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", server
        finally:
            ended.set()
            loop.join()
            server.task_dispatcher.shutdown()


def large_reply(environ, start_response):
    start_response("200 OK", [])
    return (b"x" * MB for _ in range(20 if environ["PATH_INFO"] == "/large" else 1))


@pytest.mark.parametrize("stall", ["headers", "form", "upload", "chunks"])
def test_forty_requests_that_stall_hold_up_nobody(lab, stall):
    form = {"Content_Type": "application/x-www-form-urlencoded", "Content_Length": 1000}
    upload = {"Content_Type": "multipart/form-data; boundary=b", "Authorization": f"Bearer {lab.token}"}
    begun = {
        "headers": head("GET", "/login")[:-6],
        "form": head("POST", "/login", **form) + b"username=",
        "upload": head("POST", UPLOAD, Content_Length=100 * MB, **upload) + b"--b",
        "chunks": head("POST", "/login", Transfer_Encoding="chunked"),
    }[stall]
    with ExitStack() as stack:
        stalled = [stack.enter_context(connect(lab.url, begun)) for _ in range(40)]
        assert lab.client(lab.token).get("projects").status_code == 200
        for each in stalled:  # so the answer didn't wait for the server to give them up
            each.setblocking(False)
            with pytest.raises(BlockingIOError):
                each.recv(1)


def test_forty_readers_that_stall_hold_up_nobody_and_can_go_on():
    with in_this_process(large_reply) as (url, _server), ExitStack() as stack:
        stalled = [stack.enter_context(connect(url, head("GET", "/large"))) for _ in range(40)]
        assert len(httpx.get(url, trust_env=False, timeout=60).content) == MB
        assert len(reply_to(stalled[0])[1]) == 20 * MB


def test_a_connection_that_stays_silent_is_closed_in_the_end(monkeypatch):
    monkeypatch.setattr(http, "IDLE_SECONDS", 0.5)
    monkeypatch.setattr(http, "STALLED_SECONDS", 0.5)
    with in_this_process(large_reply) as (url, server), ExitStack() as stack:
        for sent in (b"", b"GET /", head("POST", "/", Content_Length=9), head("GET", "/large")):
            last = stack.enter_context(connect(url, sent))
        assert last.recv(4) == b"HTTP"
        deadline = time.monotonic() + 60
        while server.active_channels:
            assert time.monotonic() < deadline
            time.sleep(0.1)


@pytest.mark.parametrize("expect", [{}, {"Expect": "100-continue"}])
def test_a_body_that_is_too_large_or_a_strangers_is_refused_before_any_of_it_is_sent(lab, expect):
    def refusal(path, length, token):
        sent = head("POST", path, Content_Length=length, Authorization=f"Bearer {token}", **expect)
        with connect(lab.url, sent) as client:
            assert b" 100 " not in client.recv(20, socket.MSG_PEEK)
            status, body = reply_to(client)
        return status, json.loads(body)["detail"]

    assert refusal("/api/v1/projects", 5 * MB + 1, lab.token) == (413, "This is larger than 5 MB.")
    assert refusal(UPLOAD, 512 * MB + 1, lab.token) == (413, "This is larger than 512 MB.")
    assert refusal(UPLOAD, 100 * MB, "somb_wrong")[0] == 401
    with connect(lab.url, head("POST", "/p/som/import", Content_Length=100 * MB, Cookie="sessionid=wrong")) as client:
        assert reply_to(client)[0] == 302


def test_a_client_that_sends_it_all_anyway_gets_the_refusal_and_its_body_is_no_request(lab):
    inside = head("GET", "/healthz")
    with connect(lab.url, head("POST", "/login", Content_Length=20 * MB) + inside.ljust(20 * MB)) as client:
        client.shutdown(socket.SHUT_WR)
        replies = b"".join(iter(lambda: client.recv(MB), b""))
    assert replies.startswith(b"HTTP/1.1 413")
    assert replies.count(b"HTTP/1.1 ") == 1


def test_a_large_upload_arrives_whole_with_a_token_or_a_login(lab):
    files = {"uploads": ("rows.jsonl", b" " * 6 * MB + rows.jsonl(rows.scenario()))}
    report = lab.client(lab.token).post("projects/som/imports", files={"files": files["uploads"]})
    assert report.is_success, report.text
    with httpx.Client(base_url=lab.url, trust_env=False, timeout=60, headers={"Accept-Language": "en"}) as browser:
        log_in(browser, "lead")
        form = {"csrfmiddlewaretoken": browser.cookies["csrftoken"], "preview": "1"}
        assert "rows.jsonl" in browser.post("/p/som/import", data=form, files=files, follow_redirects=True).text


def test_a_reply_to_head_has_no_body(lab):
    with connect(lab.url, head("HEAD", "/login") + head("HEAD", "/login", Connection="close")) as client:
        replies = b"".join(iter(lambda: client.recv(MB), b""))
    assert replies.count(b"HTTP/1.1 200") == 2
    assert b"<html" not in replies


def test_a_process_that_dies_is_replaced(lab):
    [child] = Path(f"/proc/{lab.server.pid}/task/{lab.server.pid}/children").read_text().split()
    os.kill(int(child), signal.SIGKILL)
    assert lab.client(lab.token).get("projects").status_code == 200


def test_on_macos_nothing_forks_and_the_server_ends_when_told(site):
    site.command = lambda *arguments: [sys.executable, "-c", AS_ON_MACOS, *map(str, arguments)]
    site.serve("serve", "--processes", 2)
    site.server.terminate()
    assert site.server.wait(60) == 0
    site.server.stdout.close()
    site.server = None
    assert "Traceback" not in site.log.read_text()
