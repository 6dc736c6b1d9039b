"""What makes two requests the same one: the caller, the address, the body, and the form's id or the API's key."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from accounts.tokens import BearerAuthentication
from sombench_core.errors import Invalid
from sombench_core.ids import random_text

FORM_ID = "form_id"
HEADER = "Idempotency-Key"
LONGEST_KEY = 255
# Sending one of these again does no harm, and an old response would be wrong: each says how things stand now.
SAFE_TO_REPEAT = {
    *("scenario-check", "answers", "turns", "verdicts", "draft", "take-study", "study-draft"),
    *("next-reviewer", "next-adjudicator", "next-marking"),
    *("language", "logout", "test-endpoint", "taxonomy-import"),
}


@dataclass(frozen=True)
class Identity:
    caller: str
    address: str
    key: str
    body: str

    def digest(self, purpose: str, extra: str = "") -> bytes:
        """Can't be worked out from the database and the site's secret alone, since neither holds a form's id."""
        text = json.dumps([self.caller, self.address, self.key, extra])
        return salted_hmac(f"repeats.{purpose}", text, algorithm="sha256").digest()

    def with_cookies(self, cookies: Mapping[str, str]) -> "Identity":
        return replace(self, caller=_browser(cookies))


def new_form_id() -> str:
    return random_text(32)


def with_new_form_ids(page: str) -> str:
    """The forms of a page that is shown again may have been sent since. To use one now is a new action."""
    return re.sub(rf'(?<=<input type="hidden" name="{FORM_ID}" value=")\w+', lambda _old: new_form_id(), page)


def _browser(cookies: Mapping[str, str]) -> str:
    return cookies.get(settings.SESSION_COOKIE_NAME) or cookies.get(settings.CSRF_COOKIE_NAME, "")


def of_form(request: HttpRequest, route: str) -> Identity | None:
    form_id, caller = request.POST.get(FORM_ID), _browser(request.COOKIES)
    if not form_id or not caller or route in SAFE_TO_REPEAT:
        return None
    fields: list[Any] = [each for each in request.POST.lists() if each[0] != "csrfmiddlewaretoken"]
    for name, files in request.FILES.lists():
        for file in files:
            fields.append([name, file.name, hashlib.file_digest(file.file, "sha256").hexdigest()])  # type: ignore[arg-type]
            file.seek(0)
    body = hashlib.sha256(json.dumps(fields).encode()).hexdigest()
    # A form that is changed and sent again is a new action, so its body is part of its key.
    return Identity(caller, request.get_full_path(), f"{form_id} {body}", body)


def _hash_body(request: HttpRequest, cleanup: ExitStack) -> str:
    """Leaves the body for the view to read. It may be too large for memory."""
    copy = cleanup.enter_context(SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE))  # noqa: SIM115
    # A client picks a new boundary each time that it sends the same files.
    boundary = (request.content_params or {}).get("boundary", "").encode(errors="replace")
    digest = hashlib.sha256()
    while line := request.readline(1 << 16):
        copy.write(line)
        digest.update(b"--" if boundary and line.startswith(b"--" + boundary) else line)
    copy.seek(0)
    vars(request).update(_stream=copy, _read_started=False)
    return digest.hexdigest()


def of_call(request: HttpRequest, has_link: bool, cleanup: ExitStack) -> Identity | None:
    """None also where the caller is unknown, so that the view refuses them as it always does."""
    key = request.headers.get(HEADER)
    if key is None:
        return None
    try:
        found = BearerAuthentication().authenticate(Request(request))
    except AuthenticationFailed:
        return None
    if not found and not has_link:
        return None
    if not 0 < len(key) <= LONGEST_KEY:
        raise Invalid({HEADER: _("An Idempotency-Key has 1 to %(most)d characters.") % {"most": LONGEST_KEY}})
    body = f"{request.META.get('QUERY_STRING', '')} {_hash_body(request, cleanup)}"
    return Identity(str(found[0].pk) if found else "", request.path, key, body)


def describe_header(result: dict[str, Any], **others: Any) -> dict[str, Any]:
    """Adds the header to each POST in the OpenAPI schema."""
    header = {
        "in": "header",
        "name": HEADER,
        "description": "A call sent again with the same key does nothing more, and is answered as the first was.",
        "schema": {"type": "string", "minLength": 1, "maxLength": LONGEST_KEY},
    }
    for methods in result["paths"].values():
        if "post" in methods:
            methods["post"].setdefault("parameters", []).append(header)
    return result
