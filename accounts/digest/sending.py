"""Sending the digests that are due, and a test. No transaction is open while a service is called."""

import logging
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Max
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from accounts import encryption
from accounts.digest import message
from accounts.digest.services import deliver
from accounts.enums import Language
from accounts.models import DigestAddress

RETRY_AFTER = timedelta(hours=1)
_log = logging.getLogger(__name__)


def _in_language_of(address: DigestAddress) -> AbstractContextManager[None]:
    return translation.override("zh-hans" if address.language == Language.ZH else "en")


def _send(address: DigestAddress, title: str, body: str) -> bool:
    """Notes a failure for the page, or clears the last one."""
    url = encryption.decrypt(address.encrypted)
    failure = deliver(url, title=title, body=body) if url else "The address can't be decrypted."
    DigestAddress.objects.filter(pk=address.pk).update(failure=failure, failed_at=timezone.now() if failure else None)
    if failure:
        _log.warning("The digest to %s failed: %s", address, failure)
    return not failure


def send_test(address: DigestAddress) -> bool:
    """It doesn't count as a digest, so the next one comes as it would have."""
    with _in_language_of(address):
        title = _("A test from SoMBench")
        body = _("The digest of unread inbox entries will come here.") + f"\n{settings.SITE_URL}"
    if sent := _send(address, title, body):
        DigestAddress.objects.filter(pk=address.pk).update(tested_at=timezone.now())
    return sent


def _is_due(address: DigestAddress, now: datetime) -> bool:
    waits = ((address.sent_at, timedelta(hours=address.hours)), (address.tried_at, RETRY_AFTER))
    return all(since is None or since + wait <= now for since, wait in waits)


def send_if_due(address: DigestAddress) -> None:
    now, row = timezone.now(), DigestAddress.objects.filter(pk=address.pk)
    if not _is_due(address, now):
        return
    newest = message.unread().filter(pk__gt=address.last_entry).aggregate(last=Max("pk"))["last"]
    if newest is None:
        return
    with _in_language_of(address):
        title, body = message.title(), message.body()
    # Conditional, so that of several workers which find it due only one sends it.
    if body and row.filter(tried_at=address.tried_at).update(tried_at=now) and _send(address, title, body):
        row.update(sent_at=now, last_entry=newest)


def send_due_digests() -> None:
    for address in DigestAddress.objects.order_by("pk"):
        try:
            send_if_due(address)
        except Exception as error:
            # Only its type: the message may quote the address.
            _log.warning("The digest to %s failed (%s).", address, type(error).__name__)
