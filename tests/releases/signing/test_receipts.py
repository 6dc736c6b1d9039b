import hashlib
import json

import pytest

from accounts.models import AuditEvent
from tests.blindness.world import seen_by
from tests.releases import independent_verifier
from tests.releases.conftest import lines, printed, refusal
from tests.support import rows
from tests.support.replay import replayed

RELEASE = "projects/som/releases/1.0"


@pytest.fixture
@replayed
def items(cast):
    cast.set(name="社会“推理”\\基准")
    items = cast.released(*rows.scenario(rows.STORY + "\u2028“引号”\n😀"))
    return items


@pytest.fixture
def files(items, tmp_path):
    printed("release", "receipt", "som", "1.0", "--out", tmp_path / "receipt.json")
    printed("release", "disclose", "som", "1.0", items[1].pk, "--out", tmp_path / "item.json")
    return tmp_path / "receipt.json", tmp_path / "item.json"


def test_a_receipt_is_always_the_same_and_holds_nothing_of_an_item(cast, items, export):
    text = cast.lead.get(f"{RELEASE}/receipt").text
    assert text == cast.lead.page("/p/som/releases/1.0/receipt") == printed("release", "receipt", "som", "1.0")
    assert [each for each in ("林晓", cast.project.canary, *(item.pk for item in items)) if each in text] == []
    unsalted = [hashlib.sha256(line).hexdigest() for line in (export() / "items.jsonl").read_bytes().splitlines()]
    cast.lead.post("projects/som/releases", version="2.0")
    again = cast.lead.get("projects/som/releases/2.0/receipt").json()["item_hashes"]
    assert len({*json.loads(text)["item_hashes"], *unsalted, *again}) == 12
    assert seen_by(cast.lead) == set()


def test_a_stranger_can_check_each_disclosure_by_the_documented_format(cast, items, export):
    receipt, key = cast.lead.get(f"{RELEASE}/receipt").text, printed("key").strip()
    made = [cast.lead.post(f"{RELEASE}/disclosures", item=item.pk).text for item in items]
    assert [independent_verifier.disclosed_item(each, receipt, key) for each in made] == lines(export() / "items.jsonl")
    assert len({json.loads(each)["salt"] for each in made}) == 4
    with pytest.raises(AssertionError):
        independent_verifier.disclosed_item(made[0].replace("林晓", "林小"), receipt, key)


def test_disclosing_is_asked_for_recorded_and_audited(cast, items):
    both = cast.add("both", "lead", "reviewer")
    assert "keys" in both.post(f"{RELEASE}/disclosures", item=items[0].pk).json()
    assert cast.ann.post(f"{RELEASE}/disclosures", item=items[0].pk).status_code == 403
    [draft] = cast.load(rows.single(story="草稿。"), draft=True)
    assert "no item with this id" in both.browser.post("/p/som/releases/1.0/disclose", {"item": draft.pk}).text
    assert seen_by(both) == set()
    download = both.browser.post("/p/som/releases/1.0/disclose", {"item": f" {items[0].pk} "})
    assert json.loads(download.json()["line"])["answer"] == ["A"]
    assert seen_by(both) == {items[0].current_id}
    event = AuditEvent.objects.get(action="release.disclosed")
    assert (event.actor, event.target, event.detail) == (both.user, items[0].pk, {"release": "1.0"})
    assert items[0].pk in cast.lead.page("/p/som/releases/1.0/disclose")


@pytest.mark.slow
def test_verify_checks_a_disclosure_with_no_data_folder(files, bare_site):
    receipt, item = files
    bare_site.environment["DATABASE_URL"] = ""
    said = bare_site.run("verify", item, "--receipt", receipt, "--public-key", printed("key").strip()).stdout
    assert 'answer: ["A", "C"]' in said
    assert "by the key given" in said
    assert not bare_site.home.exists()


def test_a_changed_disclosure_is_refused(files):
    receipt, item = files
    made = json.loads(item.read_text())
    assert "--receipt" in refusal("verify", item)
    assert "no receipt" in refusal("verify", item, "--receipt", item)
    assert "another key" in refusal("verify", item, "--receipt", receipt, "--public-key", "ab" * 32)
    for change, named in (
        ({"line": made["line"].replace('["A", "C"]', '["A"]')}, "isn't in the receipt"),
        ({"salt": "00" * 32}, "isn't in the receipt"),
        ({"salt": made["salt"] + b"{".hex(), "line": made["line"][1:]}, "64 hexadecimal"),
        ({"digest": "00" * 32}, "another release"),
        ({"line": None}, "can't be read"),
    ):
        item.write_text(json.dumps(made | change))
        assert named in refusal("verify", item, "--receipt", receipt)


def test_a_changed_receipt_is_refused_and_a_reformatted_one_is_not(cast, files, export):
    path = files[0]
    receipt = json.loads(path.read_text())
    path.write_text(json.dumps(dict(reversed(receipt.items()))))
    assert "The signer wasn't checked" in printed("verify", path, "--digest", receipt["digest"])
    assert "OK" in printed("verify", export(), "--receipt", path)
    cast.lead.post("projects/som/releases", version="2.0")
    assert "another release" in refusal("verify", export("2.0", "second"), "--receipt", path)
    assert "not 00" in refusal("verify", path, "--digest", "00")
    for text, named in (
        (json.dumps(receipt | {"reviews": receipt["reviews"] | {"total": 80}}), "changed after signing"),
        (json.dumps(receipt | {"item_hashes": receipt["item_hashes"][1:]}), "one hash for each"),
        (json.dumps(receipt | {"item_hashes": None}), "can't be read"),
        (json.dumps({name: each for name, each in receipt.items() if name != "signature"}), "signature is missing"),
        ('{"version": "9.0", ' + json.dumps(receipt)[1:], "neither"),
    ):
        path.write_text(text)
        assert named in refusal("verify", path)
