import csv
import io

import openpyxl

from evaluation.models import Participant, Sheet
from tests.evaluation.studies.conftest import NORTH, SOUTH, Opened
from tests.support import rows
from tests.support.participants import COLUMNS, as_csv


def places(response):
    assert response.status_code == 400
    return [(problem["line"], problem["column"]) for problem in response.json()["problems"]]


def test_every_bad_line_is_named_and_nothing_is_stored(study, cast):
    one, two = (item["id"] for item in study.items[:2])
    table = [
        ("a", NORTH, one, "A", 80),
        ("a", NORTH, one, "B", 80),
        ("a", SOUTH, two, "A", 80),
        ("b", "火星", one, "A", 80),
        ("b", NORTH, "it_none", "A", 80),
        ("b", NORTH, one, "Z", 80),
        ("b", NORTH, one, "A", "nan"),
        ("", NORTH, one, "A", 80),
    ]
    columns = ["item", "population", "population", "item", "answer", "confidence", "participant"]
    assert places(study.upload(table)) == list(enumerate(columns, 3))
    assert places(study.upload([("a", NORTH, one, "A", 4)])) == [(0, "confidence")]
    assert places(study.upload([("a", NORTH, one)], COLUMNS[:3])) == places(study.upload([])) == [(0, "")]
    page = cast.lead.browser.post(f"/studies/{study.id}", {"action": "import", "file": as_csv(table)})
    assert page.status_code == 400 and "it_none" not in page.text and page.text.count("<li>answers.csv") == 7
    assert not Participant.objects.exists()


def test_a_workbook_made_from_the_list_of_questions_imports_once_and_keeps_no_label(study, cast):
    listed = list(csv.DictReader(io.StringIO(cast.lead.get(f"studies/{study.id}", csv="questions").text[1:])))
    assert set(listed[0]) == {"item", "scenario", "family", "story", "type", "question", "options"}
    table, book, file = [("张三", NORTH, row["item"], "a", 75) for row in listed], openpyxl.Workbook(), io.BytesIO()
    for row in (COLUMNS, *table):
        book.active.append(row)
    book.save(file)
    file.seek(0)
    response = cast.lead.api.post(f"/api/v1/studies/{study.id}/imports", {"file": file}, "multipart")
    assert response.json() == {"participants": 1, "answers": 4, "problems": []}
    assert "张三" not in str([*Participant.objects.values(), *Sheet.objects.values()])
    assert places(study.upload([("李四", *table[0][1:]), *table])) == [(3, "participant")]
    assert cast.lead.post(f"studies/{study.id}/erasures", code="张三").status_code == 204
    assert not Sheet.objects.exists()


def test_imported_answers_are_held_to_the_studys_rules(lab):
    lab.release(rows.multi(id="p", story="原作。"), rows.multi(story="改写。", parent_id="p", variant="surface"))
    study = Opened(lab.cast, scenarios_each=1, attention_checks=1, least_seconds=10)
    (parent, variant), columns = (item["id"] for item in study.items), (*COLUMNS, "seconds", "failed_checks")
    assert "seconds, failed_checks" in study.upload([("a", NORTH, parent, "AC", "")]).text
    table = [
        ("a", NORTH, parent, "C、A", "", 20, 0),
        ("b", NORTH, parent, "AC", "", 2, 0),
        ("c", NORTH, variant, "B", "", 20, 1),
    ]
    assert places(study.upload([*table, ("a", NORTH, variant, "A", "", 20, 0)], columns)) == [(5, "item")]
    assert study.upload(table, columns).status_code == 200
    assert study.fates() == {"too_fast": 1, "failed_checks": 1}
