import csv

from tests.blindness.world import seen_by
from tests.support import rows


def table(person, path):
    return list(csv.DictReader(person.page(path).removeprefix("\ufeff").splitlines()))


def test_the_banks_list_comes_as_csv_with_its_filter_and_keys_only_for_those_who_see_them(cast):
    _single, multi = cast.load(rows.single(), rows.multi(question="=1+1"))
    [row] = table(cast.lead, "/p/som/items?type=multi&csv=items")
    assert (row["id"], row["question"], row["answer"]) == (multi.pk, "'=1+1", "AC")
    assert seen_by(cast.lead) == {multi.current_id}
    pat = cast.add("pat", "lead", "reviewer")
    assert ["answer" in row for row in table(pat, "/p/som/items?csv=items")] == [False, False]


def test_the_team_and_the_audit_log_come_as_csv(cast):
    cast.pause(cast.ann)
    ann = table(cast.lead, "/p/som/team?csv=team")[-1]
    assert (ann["member"], ann["roles"], ann["paused"]) == ("ann", "reviewer", "1")
    latest = table(cast.lead, "/p/som/audit?csv=log")[0]
    assert (latest["actor"], latest["action"], latest["target"]) == ("lead", "member.changed", "ann")
