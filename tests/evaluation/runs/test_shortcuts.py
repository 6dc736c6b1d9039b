import pytest

from accounts.models import InboxEntry
from annotation.models import Exposure
from evaluation.models import Run
from evaluation.runs import shortcuts
from gateway.models import Call
from tests.evaluation.helpers import B, finished, work
from tests.evaluation.runs.test_verify import faults_after
from tests.sombench_site.test_menu import marked
from tests.support import rows
from tests.support.cast import Person

API = "projects/som/releases/1.0/shortcuts"
PAGE = "/p/som/shortcuts"
# The key is the longest option. The story's words are in C.
GAMEABLE = {"options": ["仓库", "她自己也想不起来的地方", "前台的抽屉", "墙上"], "answer": ["B"]}

pytestmark = pytest.mark.slow


def gameable(count):
    return [rows.single(story=f"{rows.STORY}{number}", paradigm="1.1.1", **GAMEABLE) for number in range(count)]


def boards(lab):
    return lab.cast.lead.get("projects/som/releases/1.0/leaderboard").json()["boards"]


def test_the_page_says_which_shortcut_beats_chance_and_where(lab):
    lead = lab.cast.lead
    assert "There is no release" in lead.page(PAGE)
    lab.release(*gameable(12))
    assert lead.browser.post(PAGE, {"repeats": "0"}).status_code == 400
    assert "It is still running" in lead.browser.post(PAGE, follow=True).text
    work()
    page = lead.page(f"{PAGE}?version=1.0")
    assert "It beats chance: 100.0% right (95% interval 75.8% to 100.0%), where a guess gets 25.0%." in page
    assert "Type · Single choice: 100.0% (75.8% to 100.0%)" in page
    assert page.count("It is below chance: 0.0% right") == 2
    assert lead.page("/p/som/releases/1.0/leaderboard").count("Not a model") == 3
    assert "already answered" in lead.browser.post(PAGE, follow=True).text
    assert (Run.objects.count(), Call.objects.count()) == (3, 0)
    lead.page(f"{PAGE}?version=2.0", 404)


def test_below_chance_and_losing_to_a_shortcut_are_marked_and_nobody_is_told_of_their_end(lab):
    lead = lab.cast.lead
    lab.release(*gameable(12))
    finished(lab, API)
    assert not InboxEntry.objects.filter(kind="job_ended").exists()
    page = lead.page(PAGE)
    assert (page.count("Worth a look</span></h2>"), page.count("It is below chance in ")) == (3, 2)
    assert ("in none of" in page, ">100.0%<" in lead.page("/p/som/runs")) == (False, True)
    lab.model("m", "\\boxed{D}")
    lab.evaluate(model="m")
    board = lead.page("/p/som/leaderboard")
    marks = ("Worth a look", "Loses to it", "Loses to a shortcut", "Not told apart")
    assert [board.count(f">{each}<") for each in marks] == [3, 1, 1, 2]
    assert marked(lead.page(f"/jobs/{Run.objects.first().job_id}")) == ["Evaluate", "Evaluation runs"]


def test_they_see_the_shuffled_options_and_verify_applies_the_rule_again(lab):
    lab.release(*gameable(4), rows.open_item())
    found = lab.command("run", "shortcuts", "som", "1.0", "--shuffle", "--seed", "3", "--repeats", "2")
    first, longest, _shared = found["rows"]
    assert (found["items"], longest["overall"]["accuracy"], longest["overall"]["verdict"]) == (4, 1, "too_few")
    assert not any(longest["by"].values())
    lab.command("run", "export", first["run"], lab.folder / "out")
    assert "not a model" in lab.warnings
    records = lab.records()
    assert {record["reply"] for record in records} == {"\\boxed{A}"}
    assert [record["answer"] for record in records] == [["ABCD"[(each["order"] or [0])[0]]] for each in records]
    assert any(record["answer"] != ["A"] for record in records)
    assert lab.command("verify", lab.folder / "out")["overall"]["n"] == 8
    renamed = faults_after(lab, "manifest.json", lambda manifest: manifest["model"].update(shortcut="longest_option"))
    assert "its reply isn't the one that the shortcut gives" in renamed
    lab.command("evaluate", "som", "--manifest", lab.folder / "out", ok=False)
    assert "a shortcut’s run" in lab.error


def test_asking_again_finishes_the_same_runs(lab, monkeypatch):
    lab.release(*gameable(2))
    lead = lab.cast.lead
    started = lead.post(API).json()["runs"]
    lab.command("job", "cancel", started[0]["job"])
    lab.command("run", "withdraw", started[1]["id"])
    assert [each["why"] for each in lead.get(API).json()["sets"][0]["not_ranked"]] == [
        "unfinished",
        "withdrawn",
        "running",
    ]
    ids = [run["id"] for run in started]
    assert finished(lab, API, seed=5, repeats=3) == ids
    assert [row["run"] for row in lead.get(API).json()["sets"][0]["rows"]] == ids

    # As if another lead stored the first run just after this request looked for it.
    stored, unseen = shortcuts._stored_run, [None]
    monkeypatch.setattr(shortcuts, "_stored_run", lambda wanted: unseen.pop() if unseen else stored(wanted))
    assert finished(lab, API) == ids
    assert (Run.objects.count(), lab.cast.project.jobs.count()) == (3, 3)


def test_they_change_no_models_figure_and_are_compared_on_the_closed_items(lab):
    lab.release(*gameable(3), rows.open_item())
    lab.model("first_option", B), lab.judge("j", 0)
    lab.evaluate("--judge", "j", "--style", "steps", model="first_option")
    [before] = boards(lab)
    assert "set them beside these models" in lab.cast.lead.page("/p/som/releases/1.0/leaderboard")
    finished(lab, API), finished(lab, API, shuffle=True)
    after, shuffled = boards(lab)
    assert after | {"shortcuts": None} == before
    assert (shuffled["rows"], len(shuffled["shortcuts"]["rows"]), shuffled["protocol"]["shuffle"]) == ([], 3, True)
    [model] = after["shortcuts"]["models"]
    assert (after["rows"][0]["overall"]["accuracy"], model["overall"]["accuracy"]) == (0.75, 1)
    assert [each["difference"] for each in model["less"].values()] == [1, 0, 1]
    assert "Models against the shortcuts" in lab.cast.lead.page("/p/som/releases/1.0/leaderboard")


def test_three_shortcuts_with_one_wrong_answer_make_no_suspect(lab):
    lab.release(rows.single(options=["前台的抽屉", "仓库"], answer=["B"]))
    finished(lab, API)
    assert [list(run.results.values_list("letters", flat=True)) for run in Run.objects.all()] == [["A"]] * 3
    [suspects] = lab.cast.lead.get("projects/som/releases/1.0/suspects").json()["tables"].values()
    assert suspects == []


def test_a_shortcuts_report_counts_as_keys_and_has_no_public_form(lab):
    lab.release(*gameable(2))
    run_id = finished(lab, API)[0]
    both = Person(lab.cast.project, "both", "lead", "reviewer")
    seen = Exposure.objects.filter(user=both.user)
    both.page(PAGE)
    assert "hints at the keys" in both.page(f"/runs/{run_id}")
    assert both.get(f"runs/{run_id}").status_code != 200
    assert not seen.exists()
    assert both.get(f"runs/{run_id}", keys="true").json()["shortcut"] == "first_option"
    assert seen.count() == 2
    assert lab.cast.lead.get(f"runs/{run_id}/download", form="public").status_code == 409


def test_a_release_with_no_closed_item_is_refused(lab):
    lab.release(rows.open_item())
    assert lab.cast.lead.post(API).status_code == 409
    assert not Run.objects.exists()
