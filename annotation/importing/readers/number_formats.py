"""A workbook's number as its format shows it: 0.5 as 50%, 45352 as 3月1日. None if the format isn't supported."""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

_YEAR_MONTH, _MONTH_DAY, _NOON = 'yyyy"年"m"月"', 'm"月"d"日"', '上午/下午h"时"mm"分"'
# Those that depend on the computer's region are given as in mainland China.
BUILT_IN = {
    0: "General", 1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00",
    12: "# ?/?", 13: "# ??/??", 14: "yyyy/m/d", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: "yyyy/m/d h:mm", 30: "m-d-yy", 31: 'yyyy"年"m"月"d"日"',
    32: 'h"时"mm"分"', 33: 'h"时"mm"分"ss"秒"', 37: "#,##0", 38: "#,##0", 39: "#,##0.00", 40: "#,##0.00",
    45: "mm:ss", 46: "[h]:mm:ss", 49: "@",
    **dict.fromkeys((27, 36, 50, 52, 57), _YEAR_MONTH), **dict.fromkeys((28, 29, 51, 53, 54, 58), _MONTH_DAY),
    **dict.fromkeys((34, 55), _NOON), **dict.fromkeys((35, 56), _NOON + 'ss"秒"'),
}  # fmt: skip
_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|g/通用格式|am/pm|上午/下午|y+|m+|d+|h+|s+|a{3,4}'
    r"|(?:[#0]+\\? )?[?#]+/(?:[?#]+|[0-9]+)|[#0?][#0?,]*(?:\.[#0?]*)?(?:e[+-]0+)?|.",
    re.IGNORECASE | re.DOTALL,
)
_COLOUR = re.compile(r"\[(?:black|blue|cyan|green|magenta|red|white|yellow|color ?\d+|.色)\]", re.IGNORECASE)


def _literal(token: str) -> str:
    if token[0] == '"':
        return token[1:-1]
    if token[0] in "\\_*":
        return token[1:] if token[0] == "\\" else ""
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if _COLOUR.fullmatch(token):
        return ""
    # A condition, Chinese numerals, a part of a second, or a second run of digits.
    if token[0] in "[#0?" or token.lower() in ("e", "b", "g"):
        raise ValueError(token)
    return token


def _date(days: Decimal, tokens: list[str], from_1904: bool) -> str:
    seconds = round(days * 86400)
    # The 1900 system counts a 29 February 1900, which never was.
    start = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 if days >= 61 else 31)
    at = start + timedelta(seconds=seconds)
    codes = [token.lower() for token in tokens]
    hour = (at.hour % 12 or 12) if {"am/pm", "上午/下午"} & set(codes) else at.hour
    month, day, chinese_day = f"{at:%B}", f"{at:%A}", "一二三四五六日"[at.weekday()]
    words = {
        "yy": f"{at.year % 100:02}", "yyyy": str(at.year), "mmm": month[:3], "mmmm": month, "ddd": day[:3], "dddd": day,
        "aaa": chinese_day, "aaaa": f"星期{chinese_day}", "[h]": str(seconds // 3600),
        "am/pm": "AM" if at.hour < 12 else "PM", "上午/下午": "上午" if at.hour < 12 else "下午",
    }  # fmt: skip
    units = [(index, code.strip("[")[0]) for index, code in enumerate(codes) if re.fullmatch(r"[ymdhs]+|\[h\]", code)]
    pieces = []
    for index, (token, code) in enumerate(zip(tokens, codes, strict=True)):
        if code in words:
            pieces.append(words[code])
        elif re.fullmatch(r"[ymdhs]+", code):
            before = [unit for place, unit in units if place < index][-1:]
            after = [unit for place, unit in units if place > index][:1]
            minutes = before == ["h"] or after == ["s"]
            number = {"m": at.minute if minutes else at.month, "d": at.day, "h": hour, "s": at.second}[code[0]]
            pieces.append(str(number).zfill(min(len(code), 2)))
        else:
            pieces.append(_literal(token))
    return "".join(pieces)


def _fraction(number: Decimal, code: str) -> str:
    below = code.rpartition("/")[2]
    whole = int(number) if " " in code else 0
    if below.isdecimal():
        top, bottom = round((number - whole) * int(below)), int(below)
    else:
        top, bottom = Fraction(number - whole).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
    if " " in code and top in (0, bottom):
        return str(whole + top // bottom)
    return f"{whole or ''} {top}/{bottom}".strip()


def _digits(number: Decimal, code: str) -> str:
    if "/" in code:
        return _fraction(number, code)
    code, scientific, _exponent = code.lower().partition("e")
    whole, point, decimals = code.partition(".")
    if whole.endswith(",") or (scientific and whole != "0"):
        raise ValueError(code)
    if scientific:
        return f"{float(number):.{len(decimals)}E}"
    rounded = number.quantize(Decimal(1).scaleb(-len(decimals)), ROUND_HALF_UP)
    before, _point, after = f"{rounded:{',' if ',' in whole else ''}f}".partition(".")
    return before.lstrip("0").zfill(whole.count("0")) + point + after.rstrip("0").ljust(decimals.count("0"), "0")


def _number(number: Decimal, tokens: list[str]) -> str:
    number *= 100 ** tokens.count("%")
    pieces, placed = [], False
    for token in tokens:
        if token.lower() in ("general", "g/通用格式", "@"):
            pieces.append(f"{number.normalize():f}" if -10 < number.adjusted() < 21 else f"{float(number):G}")
        elif token[0] in "#0?" and not placed:
            pieces.append(_digits(number, token))
            placed = True
        else:
            pieces.append(_literal(token))
    return "".join(pieces)


def _shown(stored: str, code: str, from_1904: bool) -> str:
    if re.match(r"\d{4}-\d\d-\d\d", stored):
        since = datetime.fromisoformat(stored).replace(tzinfo=None) - datetime(1899, 12, 30)
        stored, from_1904 = str(since.total_seconds() / 86400), False
    # A spreadsheet keeps 15 digits, so 0.30000000000000004 is 0.3.
    number = Decimal(f"{float(stored):.15g}")
    code = {"[$-f800]": BUILT_IN[31], "[$-f400]": BUILT_IN[21]}.get(code[:8].lower(), code[:255] or "General")
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if re.search(r"\[[<>=]", code):
        raise ValueError(code)
    sections = sections[:1] + [section for section in sections[1:3] if "@" not in section]
    at = 1 if number < 0 and len(sections) > 1 else 2 if number == 0 and len(sections) > 2 else 0
    if any(re.fullmatch(r"[ymdhs]+|a{3,4}|\[h\]", token.lower()) for token in sections[at]):
        if number < 0:
            raise ValueError(stored)
        return _date(number, sections[at], from_1904)
    return ("-" if number < 0 and not at else "") + _number(abs(number), sections[at])


def shown(stored: str, code: str, *, from_1904: bool = False) -> str | None:
    if code == "General" and stored.isdecimal():
        return stored
    try:
        return _shown(stored, code, from_1904).strip() or None
    except (ValueError, ArithmeticError, KeyError):
        return None
