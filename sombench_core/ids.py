import hashlib
import secrets

# No look-alike characters, and one case, so that an id survives being read aloud or put in a spreadsheet.
_ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"
ID_LENGTH = 48


def random_text(length: int) -> str:
    number = secrets.randbelow(len(_ALPHABET) ** length)
    characters = []
    for _ in range(length):
        number, index = divmod(number, len(_ALPHABET))
        characters.append(_ALPHABET[index])
    return "".join(characters)


def new_id(prefix: str) -> str:
    return f"{prefix}_{random_text(14)}"


def new_secret(prefix: str = "") -> tuple[str, str]:
    """A secret to show once, and the hash to store."""
    secret = prefix + random_text(40)
    return secret, hash_secret(secret)


def hash_secret(secret: str) -> str:
    # The secrets are random and long, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def owner_of(revision_id: str) -> str:
    """The id of the item or scenario: a revision's id is that, a dot and its number."""
    return revision_id.rpartition(".")[0]


def number_of(revision_id: str) -> int:
    return int(revision_id.rpartition(".")[2])
