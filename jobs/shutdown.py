"""Noticing that the process is asked to stop: by Ctrl-C, `kill` or a closed terminal."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class StopSignals:
    once: threading.Event = field(default_factory=threading.Event)
    twice: threading.Event = field(default_factory=threading.Event)


@contextmanager
def catch_stop_signals() -> Iterator[StopSignals]:
    """Signals set these events, and raise nothing: an exception could land in the middle of a write.

    Poll them with `is_set`. A signal that arrives inside `wait` can deadlock on the event's own lock.
    """
    stop_signals = StopSignals()
    numbers = [signal.SIGINT, signal.SIGTERM] if threading.current_thread() is threading.main_thread() else []
    # Unless `nohup` has switched it off.
    if numbers and hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)

    def note(*_: object) -> None:
        (stop_signals.twice if stop_signals.once.is_set() else stop_signals.once).set()

    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield stop_signals
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
