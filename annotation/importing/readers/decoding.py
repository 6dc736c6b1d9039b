"""From bytes to text. An encoding that can't be told for sure is asked for."""

import codecs
import re

from django.utils.translation import gettext as _

from annotation.importing.files import Unreadable
from annotation.importing.hints import hinted
from sombench_core.text import printable


def _wide_encoding(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    start = data[:4096]
    if b"\x00" not in start:
        return None
    # With no byte-order mark, the right order is the one in which separators and line ends appear.
    marks = {
        encoding: len(re.findall(r'[\t\n\r,;|{":]', start.decode(encoding, errors="ignore")))
        for encoding in ("utf-16-le", "utf-16-be")
    }
    best = max(marks, key=marks.__getitem__)
    return best if marks[best] > 1 else None


def _as_told(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except (LookupError, ValueError):
        message = _("This file can't be read in the encoding “%(encoding)s”.")
        raise Unreadable(message % {"encoding": printable(encoding, 40)}) from None


def decode(data: bytes, encoding: str) -> str:
    if told := encoding or _wide_encoding(data):
        return _as_told(data, told)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    # Almost any bytes are valid GB18030, damaged UTF-8 and Western text too; real Chinese is nearly all in GB2312.
    try:
        text = data.decode("gb18030")
    except UnicodeDecodeError:
        text = ""
    wide = re.sub(r"[\x00-\x7f]+", "", text)
    if len(wide) > 3 and len(wide.encode("gb2312", errors="ignore")) >= 2 * 0.9 * len(wide):
        return text
    message = _(
        "Line %(line)d isn't valid UTF-8. Save the file as UTF-8, or name its encoding, "
        "such as GB18030, Big5 or CP1252."
    )
    raise Unreadable(hinted(message % {"line": line}, "--encoding"))
