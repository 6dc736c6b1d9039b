"""Keeps a worker alive beside the web server, and no longer than it.

The supervisor is a process of its own, because gunicorn forks and reaps every child. It and the worker share a pipe
from the server as their standard input. However the server ends, `kill -9` included, that pipe closes.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

# -P: a folder named like one of our packages, in the working directory, must not be imported in its place.
_PYTHON = [sys.executable, "-P", "-m"]
_LONGEST_PAUSE = 30


@contextmanager
def supervised(module: str, *arguments: str) -> Iterator[None]:
    """Run `python -m MODULE ARGUMENTS` for as long as this block lasts. It must end when its standard input closes."""
    owner = os.getpid()
    process = subprocess.Popen(
        [*_PYTHON, __name__, module, *arguments], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0
    )

    def close_pipe() -> None:
        assert process.stdin is not None
        process.stdin.close()

    if hasattr(os, "register_at_fork"):
        # A fork would keep the pipe open. This also keeps `process` from being finalised there, amid Ctrl-C's signals.
        os.register_at_fork(after_in_child=close_pipe)
    try:
        yield
    finally:
        # Gunicorn's forks leave through here too.
        if os.getpid() == owner:
            close_pipe()
            process.wait()


def when_stdin_closes(event: threading.Event) -> None:
    def watch() -> None:
        while os.read(0, 1024):
            pass
        event.set()

    threading.Thread(target=watch, name="stdin", daemon=True).start()


def _main() -> None:
    # Ctrl-C reaches the server and the worker by itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ended, pause = threading.Event(), 1
    when_stdin_closes(ended)
    while not ended.is_set():
        started = time.monotonic()
        status = subprocess.call([*_PYTHON, *sys.argv[1:]])
        if time.monotonic() - started > 10:
            pause = 1
        if not ended.wait(pause):
            print(f"The worker ended with status {status}. Starting another.", file=sys.stderr)
        # A worker that fails as it starts must not be restarted in a tight loop.
        pause = min(pause * 2, _LONGEST_PAUSE)


if __name__ == "__main__":
    _main()
