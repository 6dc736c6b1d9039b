"""Keeps secrets out of the log, whoever writes to it: an error may quote an address, a header or a setting."""

import logging
import os
import re

_SECRETS = re.compile(
    r"(/(?:join|password|first-admin|join-study|participants)/)[\w-]+"  # links that let their holder in
    r"|(\bsomb_)\w+"
    r"|(://[^\s/:@]*:)\S+(?=@)"  # the password in a URL
)
_SHORTEST_KEY = 8


def without_secrets(text: str) -> str:
    for name, value in list(os.environ.items()):
        if name.endswith(("_KEY", "_TOKEN", "PASSWORD")) and len(value) >= _SHORTEST_KEY:
            text = text.replace(value, "[secret]")
    return _SECRETS.sub(r"\1\2\3[secret]", text)


class HideSecrets(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        try:
            message = record.getMessage()
        except (TypeError, ValueError):  # a filter's error, unlike a handler's, would reach whoever logged
            message = str(record.msg)
        record.msg, record.args = without_secrets(message), None
        if record.exc_info:
            record.exc_text = without_secrets(logging.Formatter().formatException(record.exc_info))
        return True
