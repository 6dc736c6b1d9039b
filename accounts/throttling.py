"""Counts wrong links and tokens by address, in the database, so that every web process has the same count.

A correct link or token is never refused, since a whole lab may share the guesser's address.
"""

import logging
from datetime import timedelta

from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import WrongGuess

LIMIT = 20
WINDOW = timedelta(minutes=15)
_log = logging.getLogger(__name__)


def is_one_too_many(address: str) -> bool:
    """Notes a wrong guess. Past the limit it writes nothing, so that a flood can't hold up others' writes."""
    # Hashed, since the address may be that of a study's participant.
    source, since = salted_hmac("guess", address, algorithm="sha256").hexdigest(), timezone.now() - WINDOW
    earlier = WrongGuess.objects.filter(source=source, at__gt=since).count()
    if earlier >= LIMIT:
        return True
    WrongGuess.objects.filter(at__lte=since).delete()
    WrongGuess.objects.create(source=source)
    if earlier + 1 == LIMIT:
        _log.warning("%d wrong links or tokens have come from %s.", LIMIT, address)
    return False
