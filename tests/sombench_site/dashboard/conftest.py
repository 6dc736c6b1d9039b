from datetime import datetime, time

import pytest
from django.utils import timezone

from sombench_site.dashboard.weeks import WEEK, this_week
from tests.support.clock import Clock


@pytest.fixture
def clock(cast, monkeypatch):
    """Next Monday at noon, in the site's time zone."""
    return Clock(monkeypatch, timezone.make_aware(datetime.combine(this_week() + WEEK, time(12))))
