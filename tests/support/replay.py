"""Slow setup that many tests share runs once in a process. After that, its writes are replayed.

Each test gets its own rows, in its own transaction, and its own copies of the objects and of the releases' files.
A recording is used only where the test has written nothing but the same replayed steps, so it always starts from the
state that it was made in. Anywhere else, the function simply runs.
"""

import copy
import functools
import shutil
import time
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

_HOME = settings.HOME  # where recorded releases are stored, beside the key that signed them
# Replayed rows keep the times of their recording. After five minutes a member's request would make one more query,
# to mark them as active.
_MAX_AGE_SECONDS = 180
_recordings = {}
_steps = None  # the replayed steps that the tables hold; None once anything else has been written


@contextmanager
def _on_write(action):
    def wrapper(execute, sql, params, many, context):
        if not sql.lstrip().startswith("SELECT"):
            params = list(params) if many else params  # it may be a generator
            action((sql, params, many))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(wrapper):
        yield


def _stop_replaying():
    global _steps
    _steps = None


def forget_old_recordings():
    """All at once, since a recording refers to the rows of those before it. Call it between tests."""
    if any(time.monotonic() - each.made_at > _MAX_AGE_SECONDS for each in _recordings.values()):
        _recordings.clear()
        shutil.rmtree(_HOME / "recorded", ignore_errors=True)


@contextmanager
def from_empty_tables():
    """Allows replays. The caller rolls back afterwards."""
    global _steps
    _steps = ()
    try:
        with _on_write(lambda statement: _stop_replaying()):
            yield
    finally:
        _stop_replaying()


def _sequences():
    """A rollback doesn't wind PostgreSQL's back, and the recorded rows refer to each other by number."""
    if connection.vendor != "postgresql":
        return []
    with connection.cursor() as cursor:
        cursor.execute("SELECT sequencename, coalesce(last_value, 1), last_value IS NOT NULL FROM pg_sequences")
        return cursor.fetchall()


def _release_folders():
    return set(_HOME.glob("releases/*"))


class _Recording:
    def record(self, build, cast):
        self.made_at = time.monotonic()
        self.statements, self.sequences, earlier = [], _sequences(), _release_folders()
        with _on_write(self.statements.append):
            result = build()
        made = _release_folders() - earlier
        self.copies = {folder: shutil.copytree(folder, _HOME / "recorded" / folder.name) for folder in made}
        self.cast, self.objects = cast, copy.deepcopy((vars(cast), result), {id(cast): cast})
        return result

    def replay(self, cast):
        with connection.cursor() as cursor:
            if self.sequences:
                calls = ", ".join("setval(%s, %s, %s)" for _sequence in self.sequences)
                cursor.execute(f"SELECT {calls}", [value for sequence in self.sequences for value in sequence])
            for sql, params, many in self.statements:
                (cursor.executemany if many else cursor.execute)(sql, params)
        for folder, kept in self.copies.items():
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(kept, folder)
        attributes, result = copy.deepcopy(self.objects, {id(self.cast): cast})
        vars(cast).update(attributes)
        return result


def replayed(build):
    """For a function of a cast and of plain values. It must depend on no patch, and be setup, not what is tested."""

    @functools.wraps(build)
    def wrapper(cast, *arguments, **options):
        global _steps
        run = functools.partial(build, cast, *arguments, **options)
        if _steps is None or settings.HOME != _HOME:
            return run()
        steps = (*_steps, (build, type(cast), repr((arguments, options))))
        _stop_replaying()  # so that a replayed function inside this one is recorded as part of it
        if steps in _recordings:
            result = _recordings[steps].replay(cast)
        else:
            recording = _Recording()
            result = recording.record(run, cast)
            _recordings[steps] = recording
        _steps = steps
        return result

    return wrapper
