"""A release's signature and receipt, made once; and disclosing one of its items."""

import json
import secrets
from pathlib import Path
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import AuditEvent, User
from annotation.enums import Via
from annotation.exposure import record_exposure
from releases.layout import FORMAT
from releases.models import Release, Seal
from releases.signing.receipts import make_disclosure, make_receipt
from releases.signing.site_key import private_key, signature_text
from releases.storage import checked_folder_of, item_lines
from sombench_core.errors import Invalid
from sombench_core.text import is_storable, to_json


def new_seal(release: Release, folder: Path) -> Seal:
    """Unsaved."""
    secret = secrets.token_hex(32)
    receipt = make_receipt(
        manifest=release.manifest, digest=release.digest, lines=item_lines(folder), secret=secret, key=private_key()
    )
    return Seal(
        release_id=release.pk,
        secret=secret,
        signature=signature_text(of=FORMAT, digest=release.digest),
        receipt=f"{to_json(receipt, indent=1)}\n",
    )


def seal_of(release: Release, actor: User | None) -> Seal:
    """A release frozen before there were signatures is signed now, under today's date, if its files are intact."""
    if stored := Seal.objects.filter(release=release).first():
        return stored
    seal = new_seal(release, checked_folder_of(release))
    try:
        with transaction.atomic():
            seal.save(force_insert=True)
            audit.record(
                Action.RELEASE_SIGNED,
                actor=actor,
                project=release.project,
                target=release.version,
                digest=release.digest,
            )
    except IntegrityError:
        return Seal.objects.get(release=release)  # another process was first, and may have handed its receipt out
    return seal


def stored_signature(release: Release) -> dict[str, Any] | None:
    text = Seal.objects.filter(release=release).values_list("signature", flat=True).first()
    return json.loads(text) if text else None


def disclose(*, release: Release, item_id: str, viewer: User | None) -> dict[str, Any]:
    entries = release.entries.values_list("revision_id", flat=True)
    revision_id = entries.filter(revision__item=item_id).first() if is_storable(item_id) else None
    if revision_id is None:
        raise Invalid({"item": _("This release has no item with this id.")})
    secret, id_bytes = seal_of(release, viewer).secret, item_id.encode()
    # A variant's line holds its parent's id too.
    lines = (line for line in item_lines(checked_folder_of(release)) if id_bytes in line)
    line = next(line for line in lines if json.loads(line)["id"] == item_id)
    record_exposure(viewer=viewer, revision_ids=[revision_id], via=Via.RELEASE)
    audit.record(Action.DISCLOSED, actor=viewer, project=release.project, target=item_id, release=release.version)
    return make_disclosure(digest=release.digest, line=line, secret=secret)


def disclosed_ids(release: Release) -> list[str]:
    events = AuditEvent.objects.filter(project=release.project, action=Action.DISCLOSED).order_by("pk")
    pairs = events.values_list("target", "detail")
    return list(dict.fromkeys(item_id for item_id, detail in pairs if detail["release"] == release.version))
