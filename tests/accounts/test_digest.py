"""The digest, sent to a server of the test's own. The chats' addresses are only parsed."""

import time
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from accounts import encryption, inbox
from accounts.digest import services
from accounts.digest.sending import send_due_digests, send_if_due
from accounts.enums import InboxKind
from accounts.models import AuditEvent, DigestAddress, InboxEntry
from sombench_site.operations.cleanup import clean_up
from sombench_site.operations.doctor import run_checks
from tests.gateway.test_api_keys import every_table
from tests.support.chat_server import TOKEN, ChatServer

PAGE = "/site/digest"
SCHEDULE = {"hours": 24, "language": "en"}


@pytest.fixture
def admin(cast, settings, tmp_path):
    settings.HOME, settings.SITE_URL = tmp_path, "https://lab.example"
    return cast.add("admin", admin=True)


@pytest.fixture
def chat(admin):
    with ChatServer() as server:
        assert add(admin, server.address).status_code == 302
        yield server


def add(admin, address):
    return admin.browser.post(PAGE, {"address": address, **SCHEDULE})


def press(admin, button, **schedule):
    form = {"id": DigestAddress.objects.earliest("pk").pk, button: "", **SCHEDULE, **schedule}
    return admin.browser.post(PAGE, form, follow=True).text


def tell(person, kind=InboxKind.QUESTION):
    inbox.tell([person.member.pk], kind, "subject_1", cause="a_code")


def hours_pass(count):
    DigestAddress.objects.update(**{name: F(name) - timedelta(hours=count) for name in ("sent_at", "tried_at")})


def test_it_holds_each_projects_unread_counts_and_a_link_and_nothing_else(cast, chat):
    tell(cast.lead, InboxKind.SKIP)
    InboxEntry.objects.update(read_at=timezone.now())
    tell(cast.lead), tell(cast.lead), tell(cast.editor, InboxKind.REPAIR), tell(cast.outsider), tell(cast.ben)
    cast.pause(cast.ben)
    send_due_digests()
    assert [each["message"].splitlines() for each in chat.messages] == [
        [
            *("other", "Question: 1", "https://lab.example/p/other/inbox", ""),
            *("som", "Question: 2", "Repair waiting: 1", "https://lab.example/p/som/inbox"),
        ]
    ]


def test_it_is_sent_only_when_its_time_has_come_and_something_new_is_unread(cast, admin, chat):
    def sent():
        send_due_digests()
        return len(chat.messages)

    assert sent() == 0
    tell(cast.lead)
    clean_up()  # as `serve` does before it listens
    assert (len(chat.messages), sent()) == (0, 1)
    hours_pass(25)
    assert sent() == 1
    tell(cast.lead)
    assert sent() == 2
    tell(cast.lead), hours_pass(5)
    assert sent() == 2
    assert "The last digest was sent" in press(admin, "save", hours=4)
    assert sent() == 3
    tell(cast.lead), hours_pass(5)
    assert "No digest is sent until" in press(admin, "remove")
    assert (sent(), AuditEvent.objects.filter(action="digest.saved").count()) == (3, 3)


def test_of_two_workers_that_find_it_due_one_sends_it(cast, chat):
    tell(cast.lead)
    for read_by_a_worker in (DigestAddress.objects.get(), DigestAddress.objects.get()):
        send_if_due(read_by_a_worker)
    assert len(chat.messages) == 1


def test_a_failure_shows_on_the_page_stops_no_other_address_and_is_tried_again_in_an_hour(cast, admin, chat, caplog):
    chat.status = 500
    tell(cast.lead)
    with ChatServer() as other:
        add(admin, other.address)
        send_due_digests(), send_due_digests()
        page = admin.page(PAGE)
        assert ("Sending failed" in page, "500" in DigestAddress.objects.earliest("pk").failure) == (True, True)
        assert TOKEN not in page + admin.page("/site") + every_table() + caplog.text
        chat.status = 200
        hours_pass(1)
        send_due_digests()
    assert (len(chat.messages), len(other.messages)) == (2, 1)
    assert "Sending failed" not in admin.page(PAGE)


def test_a_silent_service_is_given_up_on(admin, chat, monkeypatch):
    monkeypatch.setattr(services, "SEND_SECONDS", 0.05)
    chat.may_answer.clear()
    page = press(admin, "test")
    assert ("may have got the message" in page, "Check the address" in page, "Test sent" in page) == (
        True,
        False,
        False,
    )


def test_the_wait_is_ours_and_not_apprises(admin, chat, monkeypatch):
    monkeypatch.setattr("apprise.URLBase.socket_read_timeout", 0.001)
    monkeypatch.setattr(services, "SEND_SECONDS", 0.2)
    chat.may_answer.clear()
    assert "didn’t answer within" in press(admin, "test")


def test_addresses_on_one_host_have_numbers_a_test_marks_its_own_and_removal_asks_first(admin, chat):
    add(admin, f"{chat.address}/other")
    first, second = DigestAddress.objects.order_by("pk")
    press(admin, "test")
    cards = admin.page(PAGE).split("<h2>#")[1:]
    assert [(int(card.split()[0]), "Test sent at" in card) for card in cards] == [(first.pk, True), (second.pk, False)]
    assert 'name="remove"' in cards[0].partition("<details")[2].partition("</details>")[0]
    assert f"#{second.pk} json" in admin.page("/site")


def test_a_test_is_in_the_chosen_language_and_does_not_put_off_the_digest(cast, admin, chat):
    tell(cast.lead)
    assert "The test was sent" in press(admin, "test", language="zh")
    send_due_digests()
    assert [each["title"] for each in chat.messages] == ["SoMBench 测试消息", "SoMBench 收件箱有未读消息"]


def test_an_address_that_cannot_be_decrypted_says_so_on_the_page_and_in_doctor(cast, admin, chat):
    encryption.key_file().unlink()
    tell(cast.lead)
    send_due_digests()
    assert ("can’t be decrypted" in press(admin, "test"), chat.messages) == (True, [])
    assert "encryption_key is missing" in run_checks(call_endpoints=False)["digest"].detail


def test_only_the_listed_network_services_are_taken_and_a_refused_address_is_not_shown(admin, chat):
    refused = ["syslog://", "dbus://", "windows://", f"file:///{TOKEN}", f"https://127.0.0.1/{TOKEN}", TOKEN, "json://"]
    refused += [f"{chat.address} dbus://", f"{chat.address}?template=x", f"{chat.address}?to=a;pgpprv=x", chat.address]
    refused += [chat.address.replace("://", f"://me:p@{TOKEN}@")]
    for address in refused:
        page = add(admin, address)
        assert (page.status_code, list(page.context["form"].errors), TOKEN in page.text) == (400, ["address"], False)
    assert (DigestAddress.objects.count(), chat.messages) == (1, [])


@pytest.mark.parametrize(
    ("address", "service", "parsed"),
    [
        ("https://qyapi.weixin.qq.com/cgi-bin/webhook/send?key=K-1", "wecom", {"key": "K-1"}),
        ("https://open.feishu.cn/open-apis/bot/v2/hook/T-1", "feishu", {"token": "T-1"}),
        ("https://oapi.dingtalk.com/robot/send?access_token=T1", "dingtalk", {"token": "T1"}),
        ("dingtalk://SEC1@T1", "dingtalk", {"token": "T1", "secret": "SEC1"}),
        ("https://hooks.slack.com/services/AAA/BBB/CCC", "slack", {"token_a": "AAA", "token_c": "CCC"}),
        ("mailtos://me:pw@163.com?to=lab@example.org", "mail", {"smtp_host": "smtp.163.com", "password": "pw"}),
        (
            "mailtos://me:pw@example.org?smtp=smtp.example.org&to=a@example.org",
            "mail",
            {"smtp_host": "smtp.example.org"},
        ),
    ],
)
def test_apprise_reads_each_example_as_the_page_means_it(address, service, parsed):
    checked = services.check_address(f" {address}\n")
    notifier = services._notifier(checked.url)
    assert (checked.service, {name: getattr(notifier, name) for name in parsed}) == (service, parsed)


@pytest.mark.slow
def test_two_real_workers_send_it_once_and_a_job_runs_while_the_chat_is_silent(site):
    def wait_for(condition):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, site.log.read_text()
            time.sleep(0.1)

    site.team({"lead": ["lead"]})
    with ChatServer() as chat:
        chat.may_answer.clear()
        site.python(
            "from accounts import inbox\n"
            "from accounts.digest.addresses import add_address\n"
            "from accounts.models import Member\n"
            "lead = Member.objects.get()\n"
            "inbox.tell([lead.pk], 'question')\n"
            f"print(add_address(address={chat.address!r}, hours=1, language='en', actor=lead.user).pk)"
        )
        site.start("worker"), site.start("worker")
        wait_for(lambda: chat.messages and site.log.read_text().count("A worker is running") == 2)
        site.python(
            "from accounts.models import Project\n"
            "from tests.jobs.handlers import start\n"
            "print(start(Project.objects.get(), {}).number)"
        )
        ended = "from accounts.models import InboxEntry\nprint(InboxEntry.objects.filter(kind='job_ended').count())"
        wait_for(lambda: site.python(ended) == 1)
    assert len(chat.messages) == 1
