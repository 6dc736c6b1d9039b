"""Turns bytes into text. If the encoding isn't certain, the person is asked for it."""

import codecs
import math
import re

from charset_normalizer import from_bytes
from django.utils.translation import gettext as _

from annotation.importing.files import UnreadableFile
from annotation.importing.options import hinted
from sombench_core.text import printable


def _utf_16_kind(data: bytes) -> str:
    """With no byte-order mark, the right order is the one in which separators and line ends appear."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    starts = {kind: data[:4096].decode(kind, errors="ignore") for kind in ("utf-16-le", "utf-16-be")}
    counts = {kind: len(re.findall(r'[\t\n\r,;|{":]', start)) for kind, start in starts.items()}
    return max(counts, key=counts.__getitem__) if max(counts.values()) > 1 else ""


def _is_chinese(text: str) -> bool:
    """Almost any bytes decode as GB18030, even Big5, CP1252 and damaged UTF-8. Real Chinese is nearly all in GB2312."""
    wide = re.sub(r"[\x00-\x7f]+", "", text)
    return len(wide) > 3 and len(wide.encode("gb2312", errors="ignore")) >= 2 * 0.9 * len(wide)


def decode(data: bytes, encoding: str) -> str:
    if not encoding:
        # UTF-16 rules out the others, because English text in it is also valid UTF-8, even if it is damaged.
        encoding = _utf_16_kind(data)
        allowed = ["utf-32", encoding] if encoding else ["utf-32", "utf-8", "gb18030"]
        # A threshold would take repetitive rows and rare symbols for noise.
        matches = from_bytes(data, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False)
        # The library's own ranking takes some short UTF-8 for GB18030.
        for match in sorted(matches, key=lambda each: each.encoding == "gb18030"):
            if match.encoding != "gb18030" or _is_chinese(str(match)):
                return str(match)
    try:
        return data.decode(encoding or "utf-8")
    except (LookupError, ValueError) as error:
        if encoding or not isinstance(error, UnicodeDecodeError):
            message = _("This file can't be read in the encoding “%(encoding)s”.")
            raise UnreadableFile(message % {"encoding": printable(encoding, 40)}) from None
        message = _(
            "Line %(line)d isn't valid UTF-8. Save the file as UTF-8, or name its encoding, "
            "such as GB18030, Big5 or CP1252."
        )
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableFile(hinted(message % {"line": line}, "--encoding")) from None
