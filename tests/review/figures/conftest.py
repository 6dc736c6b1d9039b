import csv
import io

import pytest

from tests.support import rows
from tests.support.cast import DISCARD, PASS, REVISE
from tests.support.replay import replayed


def csv_rows(response):
    assert response.status_code == 200
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"), newline="")))


def tables(person, name):
    return person.get(f"projects/som/{name}").json()["tables"]


def story(number, **fields):
    return rows.single(story=f"故事{number}：{rows.STORY}", **fields)


@pytest.fixture
@replayed
def study(cast):
    """Five families of one item each. Ben misses the second item, and finishes the third first. The last is open."""
    verdicts = [(PASS, PASS), (PASS, PASS), (PASS, REVISE), (REVISE, REVISE), (DISCARD, DISCARD)]
    made = [story(number, paradigm="1.1.1" if number < 3 else "2.1.1") for number in range(4)]
    items = []
    for number, (row, (anns, bens)) in enumerate(zip([*made, rows.open_item()], verdicts, strict=True)):
        items += cast.load(row)
        turns = [(cast.ann, anns, True), (cast.ben, bens, number != 1)]
        for person, verdict, right in reversed(turns) if number == 2 else turns:
            person.review(verdict, right=right)
    return items
