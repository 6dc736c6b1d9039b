"""The web server's processes. Gunicorn starts and replaces them, and each runs an `http.Server`."""

import gc
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connections
from django.urls import get_resolver

from jobs.shutdown import catch_stop_signals
from sombench_core.db import switch_threads_often
from sombench_site.server.application import make_application
from sombench_site.server.http import GRACE_SECONDS, MOST_CONNECTIONS, Server

# Windows can't fork. On macOS a fork crashes when it reads the system's proxies, or connects to PostgreSQL.
FORKS = sys.platform not in ("win32", "darwin")
_THREADS = 4
_EVERY_ADDRESS = ("0.0.0.0", "::")


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, OverflowError) as error:
        raise CommandError(f"Can't listen on {host}, port {port} ({error}). Choose another with --port.") from error


def address_of(listener: socket.socket, host: str) -> str:
    """The address to give to people. From here on, requests for it are accepted."""
    if host in _EVERY_ADDRESS:
        host = socket.gethostname()
    host = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(host.lower())
    return os.environ.get("SOMBENCH_URL", "").rstrip("/") or f"http://{host}:{listener.getsockname()[1]}"


def _allow_open_files() -> None:
    """A connection takes up to three, and macOS starts a process with room for 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(4 * MOST_CONNECTIONS, hard)), hard))


def run(listener: socket.socket, *, processes: int, ready: Callable[[], None]) -> None:
    application = make_application()
    get_resolver().url_patterns  # noqa: B018 - import the views once, before the processes fork
    connections.close_all()
    gc.freeze()  # so that garbage collection during a request doesn't scan the loaded modules
    switch_threads_often()
    _allow_open_files()
    if FORKS:
        _run_forks(application, listener, processes, ready)
        return
    with catch_stop_signals() as stop_signals:
        server = Server(application, listener, threads=_THREADS * processes)
        ready()
        server.serve_while(lambda: not stop_signals.once.is_set())


def _run_forks(
    application: Callable[..., Any], listener: socket.socket, processes: int, ready: Callable[[], None]
) -> None:
    from gunicorn.app.base import BaseApplication
    from gunicorn.workers.base import Worker

    class Process(Worker):
        def run(self) -> None:
            Server(application, self.sockets[0].sock, threads=_THREADS).serve_while(self.is_wanted)

        def is_wanted(self) -> bool:
            self.notify()
            return self.alive and os.getppid() == self.ppid

    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": processes,
        "worker_class": Process,
        "timeout": 120,
        "graceful_timeout": GRACE_SECONDS + 1,
        "loglevel": "warning",
        "control_socket_disable": True,
        "when_ready": lambda server: ready(),
    }

    class Parent(BaseApplication):
        def load_config(self) -> None:
            for name, value in options.items():
                if name in self.cfg.settings:
                    self.cfg.set(name, value)

        def load(self) -> Any:
            return application

    Parent().run()
