"""The services that a digest may go to, and the only code that calls Apprise. An address is a secret: quote none."""

import re
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.encryption import trim_pasted
from sombench_core.errors import Invalid
from sombench_core.text import printable

if TYPE_CHECKING:
    from apprise import NotifyBase

SEND_SECONDS = 30
NO_ANSWER = "No answer in time."
LONGEST_ADDRESS = 1000


class Service(models.TextChoices):
    WECOM = "wecom", gettext_lazy("WeCom")
    FEISHU = "feishu", gettext_lazy("Feishu")
    DINGTALK = "dingtalk", gettext_lazy("DingTalk")
    SLACK = "slack", "Slack"
    MAIL = "mail", gettext_lazy("Mail")
    JSON = "json", "JSON"


# Apprise knows many more, some of which write to this machine's desktop or log.
_SCHEMES = {
    "wecombot": Service.WECOM,
    "feishu": Service.FEISHU,
    "lark": Service.FEISHU,
    "dingtalk": Service.DINGTALK,
    "slack": Service.SLACK,
    "mailto": Service.MAIL,
    "mailtos": Service.MAIL,
    "json": Service.JSON,
    "jsons": Service.JSON,
}
# A chat gives its bot's address in this form, with the token at its end.
_WEBHOOKS = {
    "https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=": "wecombot://",
    "https://open.feishu.cn/open-apis/bot/v2/hook/": "feishu://",
    "https://open.larksuite.com/open-apis/bot/v2/hook/": "lark://",
    "https://oapi.dingtalk.com/robot/send?access_token=": "dingtalk://",
    "https://hooks.slack.com/services/": "slack://",
}
# Apprise's other options include some that read a file of this machine, or wait and retry for long.
_OPTIONS = ("to", "cc", "bcc", "from", "name", "reply", "smtp", "mode", "user", "pass", "secret", "verify", "method")


class CheckedAddress(NamedTuple):
    url: str
    service: Service
    hint: str


def _notifier(url: str) -> "NotifyBase | None":
    from apprise import Apprise, AppriseAsset

    return Apprise.instantiate(url, asset=AppriseAsset(app_id="SoMBench", app_desc="SoMBench", http_redirects=False))


def check_address(pasted: str) -> CheckedAddress:
    """Calls nothing."""
    url = trim_pasted(pasted)
    for webhook, scheme in _WEBHOOKS.items():
        if url.startswith(webhook):
            url = scheme + url.removeprefix(webhook).replace("&", "?", 1 if webhook.endswith("=") else 0)
    if len(url) > LONGEST_ADDRESS or not url.isprintable() or " " in url:
        message = _("Paste one address, of up to %(most)d characters, with no spaces.")
        raise Invalid({"address": message % {"most": LONGEST_ADDRESS}})
    if (service := _SCHEMES.get(url.partition("://")[0].lower())) is None:
        raise Invalid({"address": _("A digest can’t go to this kind of address. Write it like one of the examples.")})
    place, _mark, query = url.partition("?")
    if place.count("@") > 1:
        # Apprise would take the rest of the password for the host, which is called and shown.
        raise Invalid({"address": _("Write an @ in the name or the password as %(code)s.") % {"code": "%40"}})
    options = [each.partition("=")[0] for each in re.split("[&;?]", query) if each]
    # One that starts with + is a header of a JSON request.
    if any(each.lower() not in _OPTIONS and not each.startswith("+") for each in options):
        message = _("After its question mark, an address may set only: %(options)s.")
        raise Invalid({"address": message % {"options": ", ".join(_OPTIONS)}})
    if (notifier := _notifier(url)) is None:
        raise Invalid({"address": _("A part of this address is missing or wrong. Compare it with the examples.")})
    if service in (Service.MAIL, Service.JSON):
        return CheckedAddress(url, service, str(notifier.host)[:100])
    return CheckedAddress(url, service, "…" + (place.rstrip("/")[-4:] if len(place) > 30 else ""))


def _without_address(text: str, url: str) -> str:
    pieces = {piece for each in re.split("[/:@?&=]", url.partition("://")[2]) for piece in (each, unquote(each))}
    for piece in sorted(pieces, key=len, reverse=True):
        if len(piece) >= 4:
            text = text.replace(piece, "…")
    return text


def deliver(url: str, *, title: str, body: str) -> str:
    """Returns why it failed, in Apprise's English, or "" if the service took it. Call it outside any transaction."""
    from apprise import Apprise, AppriseResultStatus, NotifyFormat

    if notifier := _notifier(url):
        # Apprise's own limits are a few seconds, and are reported like any fault of the network. Ours must come first.
        notifier.socket_connect_timeout = notifier.socket_read_timeout = SEND_SECONDS + 5
    # As plain text, so that a project's name is never read as a chat's markup.
    with Apprise(notifier).notify(body, title, body_format=NotifyFormat.TEXT, timeout=SEND_SECONDS) as result:
        if result:
            return ""
        if result.status == AppriseResultStatus.TIMEOUT:
            return NO_ANSWER
        said = " ".join(dict.fromkeys(entry.message for entry in result.logs())) or result.status.name
    return printable(_without_address(said, url), 300)
