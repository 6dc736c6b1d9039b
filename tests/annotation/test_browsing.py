import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests.support import rows
from tests.support.lists import confirm


def questions(person, **query):
    response = person.get("projects/som/items", **query)
    assert response.status_code == 200, response.text
    return [record["question"] for record in response.json()["results"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"q": "地铁"}, ["乙"]),
        ({"q": "会议室 百分之%"}, []),
        ({"q": "独有选项"}, ["丙"]),
        ({"q": "钥匙 甲"}, ["甲"]),
        ({"type": "open"}, ["乙"]),
        ({"paradigm": "1.1"}, ["甲"]),
        ({"paradigm": "2"}, ["乙"]),
        ({"status": "draft"}, ["丙"]),
        ({"batch": "试点"}, ["丙"]),
        ({"without_batch": "试点"}, ["甲", "乙"]),
    ],
)
def test_a_lead_filters_and_searches_in_chinese(cast, query, expected):
    cast.load(
        rows.single(question="甲", paradigm="1.1.2"),
        rows.open_item(story="地铁十点半就停了。", question="乙", paradigm="2.1.1"),
    )
    cast.load(rows.single(question="丙", options=["独有选项", "别的"]), draft=True, batch="试点")
    assert questions(cast.lead, **query) == expected


@pytest.mark.parametrize("query", [{"status": "lost"}, {"paradigm": "9"}, {"batch": "absent"}, {"limit": "0"}])
def test_a_bad_filter_is_named(cast, query):
    response = cast.lead.get("projects/som/items", **query)
    assert (response.status_code, list(response.json())) == (400, list(query))


def test_following_next_gives_every_item_once_in_the_order_of_creation(cast):
    items = cast.load(*(rows.single(question=f"第{number}题") for number in range(7)))
    seen, address = [], "/api/v1/projects/som/items?limit=3"
    while address:
        page = cast.lead.api.get(address).json()
        seen, address = seen + [record["id"] for record in page["results"]], page["next"]
    assert seen == [item.pk for item in items]


def test_the_list_page_makes_as_many_queries_for_many_rows_as_for_one(cast):
    def queries():
        cast.lead.page("/p/som/items")
        with CaptureQueriesContext(connection) as captured:
            cast.lead.page("/p/som/items")
        return len(captured)

    cast.load(rows.single(paradigm="1.1.1"))
    few = queries()
    cast.load(*(rows.single(story=f"故事{number}", paradigm="2.1.1") for number in range(20)))
    assert queries() == few


def test_a_new_project_has_the_whole_taxonomy_in_both_languages(cast):
    nodes = cast.ann.get("projects/som/taxonomy").json()["results"]
    assert [sum(node["code"].count(".") == depth for node in nodes) for depth in range(3)] == [3, 17, 71]
    texts = [node[language] for node in nodes if node["code"].count(".") == 2 for language in ("zh", "en")]
    assert all([len(criterion["levels"]) for criterion in text["rubric"]] == [3] * 5 for text in texts)
    sentences = [
        line for text in texts for line in (text["definition"], *text["requirements"], *text["wrong_inferences"])
    ]
    assert len(set(sentences)) == len(sentences)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (",", ["逗号"]),
        ('"', ["引号"]),
        ("[", ["括号"]),
        ("]", []),
        ("\\", ["斜线"]),
        ('",', []),
        ("n", []),
        ("B,C", ["逗号"]),
    ],
)
def test_a_search_finds_punctuation_only_where_an_item_has_it(cast, term, expected):
    texts = {"无": "甲\n乙", "逗号": "b,c", "引号": '说"好"', "括号": "[甲", "斜线": "甲\\乙"}
    cast.load(*(rows.single(question=question, options=["丙", text]) for question, text in texts.items()))
    assert questions(cast.lead, q=term) == expected


def test_the_page_and_its_bulk_actions_leave_out_batches(cast):
    for name in "甲乙丙":
        cast.load(rows.single(question=f"第{name}题"), batch=name)
    query = "without_batch=甲&without_batch=丙"
    page = cast.lead.page(f"/p/som/items?{query}")
    assert [name for name in "甲乙丙" if f"第{name}题" in page] == ["乙"]
    confirm(cast.lead, f"{reverse('bulk', args=['som'])}?{query}", {"action": "hold", "scope": "matching"})
    assert questions(cast.lead, held=True) == ["第乙题"]


def test_the_page_says_when_it_ignores_a_filter_and_offers_no_bulk_action(cast):
    cast.load(rows.single(paradigm="1.1.1"))
    pat = cast.add("pat", "lead", "reviewer")
    for query, ignored in (("paradigm=2", True), ("paradigm=&variant=", False)):
        page = pat.page(f"/p/som/items?{query}")
        assert ("is not applied" in page, "All the items that match" in page) == (ignored, not ignored)
