import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from annotation.taxonomy.tree import nodes_of, signed_off
from releases.models import Release
from releases.storage import folder_of
from tests.support import rows

API, PAGE = "projects/som/taxonomy", "/p/som/taxonomy"


def paradigm(name="新范式"):
    rubric = [{"name": f"标准{number}", "levels": ["无", "部分", "完整"]} for number in range(5)]
    text = {
        "name": name,
        "definition": "定义",
        "requirements": ["要求"],
        "wrong_inferences": ["误判"],
        "rubric": rubric,
    }
    return {"zh": text, "en": {**text, "name": f"New {name}"}}


def edit(person, code="1.1.1", base=1, **body):
    return person.post(f"{API}/{code}/revisions", base=base, **body)


def form_data(person, path):
    form = person.browser.get(path).context["form"]
    return {field.name: str(field.value()).replace("\n", "\r\n") for field in form if field.value()}


def test_an_edit_is_a_new_revision_and_the_earlier_one_can_still_be_read(cast):
    before = cast.ann.get(f"{API}/1.1.1").json()
    response = edit(cast.lead, zh={"name": "<b>改名</b>"})
    assert (response.status_code, response.json()["revision"]) == (201, 2)
    assert response.json()["zh"] == {**before["zh"], "name": "<b>改名</b>"}
    assert edit(cast.lead, zh={"name": "<b>改名</b>"}).status_code == 200
    revisions = cast.ann.get(f"{API}/1.1.1/revisions").json()["results"]
    assert [(each["author"], each["zh"]["name"]) for each in revisions] == [
        (None, "一阶错误信念"),
        ("lead", "<b>改名</b>"),
    ]
    assert "<h2>一阶错误信念" in cast.ann.page(f"{PAGE}/1.1.1?revision=1")
    assert "<b>改名" not in cast.ann.page(f"{PAGE}/1.1.1") + cast.ann.page(PAGE)
    for absent in ("1.1.1?revision=3", "1.1.1?revision=x", "9.9"):
        cast.ann.page(f"{PAGE}/{absent}", status=404)


def test_a_lead_who_was_outrun_keeps_their_text_and_undoes_nobody_elses(cast):
    data = form_data(cast.lead, f"{PAGE}/1.1.1/edit") | {"zh.definition": "我的定义"}
    edit(cast.add("other", "lead"), en={"requirements": ["Theirs"]})
    assert edit(cast.lead, zh={"name": "晚了"}).status_code == 409
    refused = cast.lead.browser.post(f"{PAGE}/1.1.1/edit", data)
    assert (refused.status_code, cast.lead.get(f"{API}/1.1.1").json()["revision"]) == (409, 2)
    assert "我的定义" in refused.text
    assert cast.lead.browser.post(f"{PAGE}/1.1.1/edit", refused.context["form"].data).status_code == 302
    node = cast.lead.get(f"{API}/1.1.1").json()
    assert (node["zh"]["definition"], node["en"]["requirements"]) == ("我的定义", ["Theirs"])


@pytest.mark.slow
def test_of_leads_who_save_at_once_one_edit_wins_and_each_new_node_gets_its_own_code(site):
    headers = {"Authorization": f"Bearer {site.team({'lead': ['lead']})['lead']}"}
    site.serve()
    with httpx.Client(base_url=f"{site.url}/api/v1/", headers=headers, timeout=60, trust_env=False) as client:

        def both(number):
            edited = client.post(f"{API}/1.1.1/revisions", json={"base": 1, "zh": {"name": f"名{number}"}})
            added = client.post(API, json={"parent_code": "1.1", **paradigm(f"名{number}新")})
            return edited.status_code, added.json()["code"]

        with ThreadPoolExecutor(4) as pool:
            statuses, codes = zip(*pool.map(both, range(4)), strict=True)
    assert sorted(statuses) == [201, 409, 409, 409]
    assert sorted(codes) == ["1.1.6", "1.1.7", "1.1.8", "1.1.9"]


def test_every_fault_of_an_edit_is_named_and_nothing_is_stored(cast):
    rubric = paradigm()["zh"]["rubric"]
    faults = edit(
        cast.lead,
        zh={"name": "", "definition": 1, "requirements": [], "rubric": rubric[:4], "name.x": 1},
        en={"wrong_inferences": ["a\nb"], "rubric": [*rubric[:4], {"name": "x", "levels": ["a", "b"]}]},
    ).json()
    assert set(faults["zh"]) == {"name", "definition", "requirements", "rubric", "name x"}
    assert (set(faults["en"]), set(faults["en"]["rubric"])) == ({"wrong_inferences", "rubric"}, {"4"})
    assert "rubric" in edit(cast.lead, "1.1", zh={"rubric": rubric}).json()["zh"]
    data = form_data(cast.lead, f"{PAGE}/1.1.1/edit") | {"en.rubric.2.levels.1": " ", "zh.definition": "别丢了"}
    page = cast.lead.browser.post(f"{PAGE}/1.1.1/edit", data)
    assert list(page.context["form"].errors) == ["en.rubric.2.levels.1"]
    assert "别丢了" in page.text
    assert cast.lead.get(f"{API}/1.1.1").json()["revision"] == 1


def test_a_sign_off_is_of_the_revision_that_was_read_and_only_a_real_change_undoes_it(cast):
    for _twice in range(2):
        cast.lead.browser.post(f"{PAGE}/1.1.1/sign-off", {"base": 1})
    cast.lead.browser.post(f"{PAGE}/1.1.1/edit", form_data(cast.lead, f"{PAGE}/1.1.1/edit"))
    assert signed_off(cast.project) == {"1.1.1"}
    assert edit(cast.lead, en={"name": "Other"}).json()["signed_off"] is False
    assert cast.lead.post(f"{API}/1.1.1/sign-off", base=1).status_code == 409
    assert cast.lead.post(f"{API}/1.1/sign-off", base=1).status_code == 409
    assert signed_off(cast.project) == set()
    assert cast.add("robot", "lead", scripted=True).post(f"{API}/1.1.1/sign-off", base=2).json()["sign_off_scripted"]
    assert "1 by a scripted account" in cast.ann.browser.get(PAGE, headers={"Accept-Language": "en"}).text


def test_the_model_written_mark_goes_only_when_the_shipped_text_has_gone_and_the_lead_says_so(cast):
    assert edit(cast.lead, zh={"definition": "新定义"}).json()["model_written"] is True
    assert "model_written" in edit(cast.lead, base=2, model_written=False).json()
    assert edit(cast.lead, base=2, **paradigm()).json()["model_written"] is True
    assert edit(cast.lead, base=3, model_written=False).json()["model_written"] is False
    shipped = cast.lead.get(f"{API}/1.1.2").json()["zh"]["definition"]
    assert edit(cast.lead, base=4, zh={"definition": shipped}).json()["model_written"] is True


def test_a_new_node_never_takes_a_retired_code(cast):
    added = cast.lead.post(API, parent_code="1.1", **paradigm()).json()
    assert (added["code"], added["model_written"]) == ("1.1.6", False)
    assert "name" in cast.lead.post(API, parent_code="1.1", **paradigm()).json()["zh"]
    cast.lead.post(f"{API}/1.1.6/retire")
    assert cast.lead.post(API, parent_code="1.1", **paradigm()).json()["code"] == "1.1.7"
    assert all("parent_code" in cast.lead.post(API, parent_code=code, **paradigm()).json() for code in ("1.1.1", "8"))
    data = {f"{language}.{name}": "新" for language in ("zh", "en") for name in ("name", "definition")}
    assert cast.lead.browser.post(f"{PAGE}/new", data).url == f"{PAGE}/4"
    assert cast.lead.browser.post(f"{PAGE}/new?parent=4", data).url == f"{PAGE}/4.1"


def test_a_node_in_use_always_has_a_parent_in_use(cast):
    below = [node.code for node in nodes_of(cast.project) if node.parent_code == "1.2"]
    assert cast.lead.post(f"{API}/1.2/retire").status_code == 409
    for code in (*below, "1.2"):
        cast.lead.browser.post(f"{PAGE}/{code}/retire")
    assert not [node for node in nodes_of(cast.project) if node.code.startswith("1.2")]
    assert cast.lead.post(f"{API}/1.2.1/restore").status_code == 409
    assert [cast.lead.post(f"{API}/{code}/restore").json()["retired"] for code in ("1.2", "1.2.1")] == [False, False]


@pytest.mark.slow
def test_an_item_keeps_a_retired_paradigm_which_a_release_still_holds(cast):
    (item,) = cast.verified(rows.single(paradigm="1.1.1"))
    cast.lead.post(f"{API}/1.1.1/sign-off", base=1)
    cast.lead.post(f"{API}/1.1.1/retire")
    cast.lead.post("projects/som/releases", version="1.0")
    frozen = json.loads((folder_of(Release.objects.get()) / "taxonomy.json").read_bytes())
    (node,) = (each for each in frozen if each["code"] == "1.1.1")
    assert (node["retired"], node["signed_off"], node["model_written"]) == (True, True, True)
    assert 'value="1.1.1"' not in cast.lead.page("/p/som/items/new")
    assert 'value="1.1.1" selected' in cast.lead.page(f"/items/{item.pk}/edit")
    assert item.pk in cast.lead.page("/p/som/items?paradigm=1.1.1")
    assert cast.lead.edit(item, question="改过的问题？").json()["paradigm"] == "1.1.1"


def test_the_taxonomy_reads_the_same_whatever_items_there_are(cast):
    def seen():
        pages = [cast.ann.page(path).partition("<main>")[2] for path in (PAGE, f"{PAGE}/1.1.1")]
        return pages, cast.ann.get(API).json()

    before = seen()
    cast.load(rows.single(paradigm="1.1.1"))
    assert seen() == before


@pytest.mark.parametrize(("who", "status"), [("editor", 403), ("outsider", 404)])
def test_only_a_lead_changes_the_taxonomy(cast, who, status):
    person, shared = getattr(cast, who), ["import", "1.1.1/sign-off", "1.1.1/retire", "1.1.1/restore"]
    calls = [person.post(API), *(person.post(f"{API}/{path}") for path in (*shared, "1.1.1/revisions"))]
    calls += [person.browser.post(f"{PAGE}/{path}") for path in (*shared, "new", "1.1.1/edit")]
    assert {response.status_code for response in calls} == {status}
