"""Proxies and certificates from the environment. Every socket here is on loopback."""

import datetime
import os
import select
import socket
import socketserver
import ssl
import threading
from contextlib import suppress

import httpcore2
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gateway import transport
from tests.support.model_server import Fault, ModelServer

# No resolver knows this name. The proxy takes it to the scripted server.
HOST = "models.invalid"


def forget_clients():
    transport._client.cache_clear()
    httpcore2.default_ssl_context.cache_clear()


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in list(os.environ):
        if name.upper().endswith(("_PROXY", "_CA_BUNDLE", "_CERT_FILE")):
            monkeypatch.delenv(name)
    forget_clients()
    yield
    forget_clients()


class Socks5(socketserver.BaseRequestHandler):
    def take(self, count):
        return self.request.recv(count, socket.MSG_WAITALL)

    def handle(self):
        self.take(self.take(2)[1])
        self.request.sendall(b"\x05\x00")
        host = self.take(self.take(5)[4]).decode()
        port = int.from_bytes(self.take(2))
        self.server.hosts.append(host)
        with socket.create_connection(("127.0.0.1", port)) as target, suppress(ConnectionError):
            self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
            other = {self.request: target, target: self.request}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@pytest.fixture
def proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks5) as server:
        server.daemon_threads, server.hosts, server.address = True, [], f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def certificate(tmp_path):
    """Self-signed, with its key, in one file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string(f"CN={HOST}"), datetime.timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.DNSName(HOST), x509.DNSName("localhost")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem, path = serialization.Encoding.PEM, tmp_path / "lab.pem"
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(signed.public_bytes(pem) + private)
    return path


@pytest.fixture
def secure_server(certificate):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    with ModelServer(lambda body: "好。", tls=tls) as server:
        yield server


def send(server, host=HOST, timeout=30):
    body = {"model": "m", "messages": [], "stream": False}
    return transport.send(base_url=server.url.replace("127.0.0.1", host), key="", body=body, timeout=timeout)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_calls_go_through_a_socks_proxy_but_not_those_to_this_machine(proxy, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{proxy.address}")
    with ModelServer(lambda body: "好。") as server:
        assert [send(server, host).text for host in (HOST, "127.0.0.1")] == ["好。"] * 2
    assert proxy.hosts == [HOST]


def test_a_dripping_reply_cannot_outlast_the_timeout_through_a_proxy(proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    with ModelServer(lambda body: Fault(drip="body")) as server:
        assert send(server, timeout=0.5).cause == "timeout"


def test_a_proxy_that_does_not_speak_socks_is_unreachable(proxy, monkeypatch):
    monkeypatch.setattr(Socks5, "handle", lambda self: (self.take(3), self.request.sendall(b"HTTP/1.1 400\r\n\r\n")))
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    with ModelServer(str) as server:
        assert send(server).cause == "unreachable"


def test_an_unknown_kind_of_proxy_is_named_without_its_password(proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks://me:secret@{proxy.address}")
    with ModelServer(str) as server:
        detail = send(server).detail
    assert "socks5://" in detail
    assert "secret" not in detail


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"])
@pytest.mark.parametrize("host", [HOST, "localhost"])
def test_a_labs_own_certificate_is_trusted_by_either_variable(
    proxy, secure_server, certificate, monkeypatch, variable, host
):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    refused = send(secure_server, host)
    assert (refused.cause, "CERTIFICATE_VERIFY_FAILED" in refused.detail) == ("unreachable", True)
    forget_clients()
    monkeypatch.setenv(variable, str(certificate))
    assert send(secure_server, host).text == "好。"


def test_ssl_cert_file_wins_and_a_missing_file_is_named(secure_server, certificate, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.with_name("absent.pem")))
    assert "SSL_CERT_FILE" in send(secure_server, "localhost").detail
