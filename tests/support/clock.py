"""A clock that a test moves by hand."""

from datetime import datetime, timedelta

from django.utils import timezone


class Clock:
    def __init__(self, monkeypatch, start):
        clock = self

        # Not `timezone.now` itself, which the models' defaults already hold.
        class Stopped(datetime):
            @classmethod
            def now(cls, tz=None):
                return clock.now.astimezone(tz)

        self.now = start
        monkeypatch.setattr(timezone, "datetime", Stopped)

    def wait(self, **time):
        self.now += timedelta(**time)
