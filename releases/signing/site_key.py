"""The site's signing key, a file in the data folder that is made on first use."""

from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key
from django.conf import settings
from django.utils.translation import gettext as _
from filelock import FileLock

from releases.signing.signatures import public_key_of, sign
from sombench_core.errors import Conflict
from sombench_core.private_files import whole_file
from sombench_core.text import to_json


def _make(path: Path) -> None:
    with FileLock(path.with_suffix(".lock")):
        # Again under the lock: another process may have made it, and signed with it, meanwhile.
        if not path.exists():
            key = Ed25519PrivateKey.generate()
            with whole_file(path) as partial:
                partial.write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))


def private_key() -> Ed25519PrivateKey:
    path = settings.HOME / "signing_key"
    if not path.exists():
        _make(path)
    try:
        key = load_pem_private_key(path.read_bytes(), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        # Never replaced: outsiders know the site by this key.
        raise Conflict(_("The site’s signing key is damaged. Restore it from a backup of the data folder."))
    return key


def public_key() -> str:
    return public_key_of(private_key())


def signature_text(*, of: str, digest: str) -> str:
    """What `signature.json` holds."""
    return f"{to_json(sign(private_key(), of=of, digest=digest), indent=1)}\n"
