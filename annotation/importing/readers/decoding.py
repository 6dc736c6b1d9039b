"""Turns bytes into text. If the encoding isn't certain, the person is asked for it."""

import math
import re

from django.utils.translation import gettext as _

from annotation.importing.files import UnreadableFile
from annotation.importing.options import hinted
from sombench_core.text import printable


def _is_believable(text: str, encoding: str) -> bool:
    """The library also takes Big5, CP1252 and damaged UTF-8 for GB18030, and can take the wrong byte order."""
    if encoding == "gb18030":
        # Real Chinese is nearly all in GB2312.
        wide = re.sub(r"[\x00-\x7f]+", "", text)
        return len(wide) > 3 and len(wide.encode("gb2312", errors="ignore")) >= 2 * 0.9 * len(wide)
    return encoding in ("utf_16", "utf_32") or len(re.findall(r'[\t\n\r,;|{":]', text[:2048])) > 1


def _detected(data: bytes, *encodings: str) -> str | None:
    from charset_normalizer import from_bytes

    # Its threshold would take repetitive rows and rare symbols for noise.
    matches = from_bytes(data, cp_isolation=list(encodings), threshold=math.inf, preemptive_behaviour=False)
    return next((str(match) for match in matches if _is_believable(str(match), match.encoding)), None)


def decode(data: bytes, encoding: str) -> str:
    if encoding:
        try:
            return data.decode(encoding)
        except (LookupError, ValueError):
            message = _("This file can't be read in the encoding “%(encoding)s”.")
            raise UnreadableFile(message % {"encoding": printable(encoding, 40)}) from None
    # Almost any bytes decode as UTF-16, but only real UTF-16 has zero bytes.
    if b"\0" in data[:4096] and (text := _detected(data, "utf_32", "utf_16", "utf_16_le", "utf_16_be")) is not None:
        return text
    try:
        # Valid UTF-8 isn't put to the library, which takes some short files for GB18030.
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    if (text := _detected(data, "utf_16", "gb18030")) is not None:
        return text
    message = _(
        "Line %(line)d isn't valid UTF-8. Save the file as UTF-8, or name its encoding, "
        "such as GB18030, Big5 or CP1252."
    )
    raise UnreadableFile(hinted(message % {"line": line}, "--encoding"))
