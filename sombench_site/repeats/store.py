"""Stored responses. Each is encrypted with a key that only a repeat of its request can give."""

import base64
import json
import time
import zlib
from dataclasses import asdict, dataclass
from datetime import timedelta

from cryptography.fernet import Fernet
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.access import AccessCheck
from accounts.models import StoredReply
from sombench_core.errors import Conflict
from sombench_site.repeats.identity import Identity

LIFETIME = timedelta(hours=24)
WAIT_SECONDS = 45
# A browser listens only to its last click, so earlier ones give their threads back after this long.
SHORT_WAIT_SECONDS = 3
_last_waiter: dict[str, object] = {}


@dataclass
class StoredResponse:
    status: int
    headers: dict[str, str]
    cookies: list[str]
    body: str
    checks: list[AccessCheck]


def _key_hash(identity: Identity) -> str:
    return identity.digest("key").hex()


def _body_hash(identity: Identity) -> str:
    return identity.digest("body", identity.body).hex()


def _cipher(identity: Identity) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(identity.digest("cipher")))


def remove_old_responses() -> None:
    StoredReply.objects.filter(created_at__lte=timezone.now() - LIFETIME).delete()


def _insert(identity: Identity) -> bool:
    try:
        with transaction.atomic():
            StoredReply.objects.create(key_hash=_key_hash(identity), body_hash=_body_hash(identity))
    except IntegrityError:  # its repeat came at the same moment, and won
        return False
    return True


def claim(identity: Identity) -> StoredResponse | None:
    """None if this request is the first, and must call `save` or `release`. Else it waits for the first's response."""
    key, started = _key_hash(identity), time.monotonic()
    waiter = _last_waiter[key] = object()
    try:
        while time.monotonic() - started < (WAIT_SECONDS if _last_waiter.get(key) is waiter else SHORT_WAIT_SECONDS):
            row = StoredReply.objects.filter(pk=key).first()
            if row is None:
                if _insert(identity):
                    return None
            elif row.body_hash != _body_hash(identity):
                raise Conflict(_("This Idempotency-Key was used with another body. Give each action a new key."))
            elif row.encrypted is not None:
                stored = StoredResponse(**json.loads(zlib.decompress(_cipher(identity).decrypt(bytes(row.encrypted)))))
                stored.checks = [AccessCheck(*each) for each in stored.checks]
                return stored
            time.sleep(0.05)
    finally:
        if _last_waiter.get(key) is waiter:
            _last_waiter.pop(key, None)
    raise Conflict(_("This was sent before, and is still at work or was interrupted. Look whether it took effect."))


def save(identities: set[Identity], response: StoredResponse) -> None:
    packed = zlib.compress(json.dumps(asdict(response)).encode())
    rows = [
        StoredReply(key_hash=_key_hash(each), body_hash=_body_hash(each), encrypted=_cipher(each).encrypt(packed))
        for each in identities
    ]
    StoredReply.objects.bulk_create(rows, update_conflicts=True, unique_fields=["pk"], update_fields=["encrypted"])


def release(identity: Identity) -> None:
    """Nothing was done, so the same request may be tried again."""
    StoredReply.objects.filter(pk=_key_hash(identity)).delete()
