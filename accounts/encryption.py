"""Secrets that the site must use again, such as API keys. Their key is a file in the data folder, made on first use."""

import base64
import hashlib
import secrets
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.translation import gettext as _
from filelock import FileLock

from sombench_core.errors import Conflict
from sombench_core.private_files import whole_file


def trim_pasted(secret: str) -> str:
    """Without the spaces, line breaks and invisible marks that come along when it is copied from a page or a chat."""
    return secret.strip().strip("\u200b\ufeff").strip()


def key_file() -> Path:
    return settings.HOME / "encryption_key"


def _cipher() -> Fernet:
    # Read each time, since a restore replaces it. Hashed, so that a damaged file is only another key.
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(key_file().read_bytes().strip()).digest()))


def encrypt(secret: str) -> str:
    path = key_file()
    try:
        with FileLock(path.with_suffix(".lock")):
            if not path.exists() or not path.read_bytes().strip():
                with whole_file(path) as partial:
                    partial.write_text(secrets.token_urlsafe(48))
        return _cipher().encrypt(secret.encode()).decode()
    except OSError as error:
        message = _("The file encryption_key in the data folder can’t be used (%(reason)s). Nothing was saved.")
        raise Conflict(message % {"reason": error.strerror}) from None


def decrypt(encrypted: str) -> str | None:
    """None if the key's file is missing, or isn't the one that encrypted this."""
    try:
        return _cipher().decrypt(encrypted).decode()
    except (OSError, InvalidToken):
        return None
