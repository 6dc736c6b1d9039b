"""A scripted OpenAI-compatible server on loopback, for the real SDK to talk to."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 150}
SERVED_MODEL = "scripted-model"


def completion(content, *, finish_reason="stop", usage=USAGE, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    return {"model": SERVED_MODEL, "choices": [choice | {"finish_reason": finish_reason}], "usage": usage}


@dataclass
class Fault:
    """Any HTTP reply. A body that isn't text or bytes is sent as JSON."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)
    # "head" or "body": send that part a byte at a time, without end.
    drip: str = ""
    hang_up: bool = False

    @classmethod
    def error(cls, status, message="Scripted error.", code=None, **headers):
        named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
        return cls(status, {"error": {"message": message, "code": code}}, named)

    @classmethod
    def reply(cls, content, **details):
        return cls(200, completion(content, **details))

    @classmethod
    def refusal(cls):
        return cls.reply(None, refusal="I can't help with that.")

    @classmethod
    def cut_off(cls, content=""):
        return cls.reply(content, finish_reason="length")

    @classmethod
    def bad_key(cls):
        return cls.error(401, "Incorrect API key provided.", "invalid_api_key")

    @classmethod
    def no_credit(cls):
        return cls.error(402, "Insufficient Balance")

    @classmethod
    def bad_request(cls):
        """Fails the call at once, with no retry."""
        return cls.error(400, "The request exceeds the available context size.")

    @classmethod
    def events(cls, *chunks, done=True):
        lines = [chunk if isinstance(chunk, str) else json.dumps(chunk) for chunk in chunks] + ["[DONE]"] * done
        return cls(200, "".join(f"data: {line}\n\n" for line in lines), {"Content-Type": "text/event-stream"})


def delta(finish_reason=None, **fields):
    return {"model": SERVED_MODEL, "choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


def in_turn(*replies):
    """A script that gives these replies in order, and the last one from then on."""
    waiting = list(replies)
    return lambda body: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def _as_fault(reply, body):
    if isinstance(reply, Fault):
        return reply
    content = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
    if not body.get("stream"):
        return Fault.reply(content)
    pieces = [delta(content=content[start : start + 5]) for start in range(0, len(content), 5)]
    usage = [{"choices": [], "usage": USAGE}] if "stream_options" in body else []
    return Fault.events(*pieces, delta("stop"), *usage)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def handle(self):
        # A client that gave up, or was killed, is part of many tests.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        data = self.rfile.read(length)
        if len(data) < length:
            raise ConnectionResetError
        if self.path != "/v1/chat/completions":
            self._send(Fault(404, "Not Found"))
        else:
            self._send(self.server.owner.answer(json.loads(data), self.headers))

    def _send(self, fault):
        if fault.hang_up:
            raise ConnectionResetError
        data = fault.body if isinstance(fault.body, str | bytes) else json.dumps(fault.body)
        data = data.encode() if isinstance(data, str) else data
        headers = {"Content-Type": "application/json", "Content-Length": 10**6 if fault.drip else len(data)}
        lines = [f"HTTP/1.1 {fault.status} Scripted", *(f"{k}: {v}" for k, v in (headers | fault.headers).items())]
        head = "\r\n".join(lines).encode()
        self.wfile.write(head if fault.drip == "head" else head + b"\r\n\r\n" + data)
        while fault.drip and not self.server.owner.closed.wait(0.02):
            self.wfile.write(b" ")


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class ModelServer:
    """`reply(body)` returns the content as a str, a dict or list to send as JSON content, or a Fault."""

    def __init__(self, reply, *, latency=0, port=0, tls=None):
        self.reply = reply
        self.port = port
        self.tls = tls
        self.latency = latency
        self.requests = []
        self.headers = []
        # (arrived, answered) of each request, by the monotonic clock.
        self.spans = []
        self.at_once = 0
        self.most_at_once = 0
        self.closed = threading.Event()
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.owner = self
        if self.tls:
            self._server.socket = self.tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if self.tls else 'http'}://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, body, headers):
        arrived = time.monotonic()
        with self._lock:
            self.requests.append(body)
            self.headers.append({name.lower(): value for name, value in headers.items()})
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        try:
            fault = _as_fault(self.reply(body), body)
            self.closed.wait(max(0, arrived + self.latency - time.monotonic()))
            return fault
        finally:
            with self._lock:
                self.at_once -= 1
                self.spans.append((arrived, time.monotonic()))

    def busy_share(self, slots):
        """How full the slots were, from the first request to the last reply."""
        starts, ends = zip(*self.spans, strict=True)
        return (sum(ends) - sum(starts)) / (slots * (max(ends) - min(starts)))
