"""Episodes in files: a row a turn, as programs write them and as people type them."""

import csv
import io
import json

import pyarrow
import pyarrow.parquet
import pytest
from django.core.management import call_command

from annotation.importing.files import SourceFile
from annotation.importing.options import Options
from annotation.importing.parsing.file_parser import FileParser
from annotation.models import Exposure, Item
from annotation.turns import TURN_FIELDS
from sombench_core.tables import csv_lines
from tests.annotation.importing.helpers import book_of, counts, export, exported, saved
from tests.support import rows
from tests.support.episodes import OPENING, episode

FIRST = episode()[0]
REACTIONS = FIRST["reactions"]


def read(data, **options):
    return FileParser([SourceFile("turns", data)], Options(language="zh", **options))


def as_csv(*records):
    header = list(dict.fromkeys(name for record in records for name in record))
    return "".join(csv_lines(header, [[record.get(name, "") for name in header] for record in records])).encode()


def turns_in(records):
    return [{name: record.get(name) or None for name in (*TURN_FIELDS, "story", "question")} for record in records]


def refusals(cast, records, **options):
    report = cast.import_bytes(rows.jsonl(records), **options)
    return {problem.line: problem.message for problem in report.problems}


TYPED = {"情境": OPENING, "回合": "1", "事件": FIRST["event"], "题干": "你怎么做？", "答案": "B", "技能": "询问"}
OPTIONS = dict(zip(("选项A", "选项B", "选项C"), FIRST["options"], strict=True))
A, B, C = REACTIONS
SHUFFLED = {"选项": "C. {2}\nA. {0}\nB. {1}".format(*FIRST["options"])}


@pytest.mark.parametrize(
    "cells",
    [
        OPTIONS | {"反应": json.dumps(REACTIONS), "moves": '["act", "ask", "defer"]', "回合": "1.0"},
        OPTIONS | {"反应": f"{A}\n{B}\n{C}", "选项技能": "行动、询问、交由他人决定", "回合": " １ "},
        OPTIONS | {"反应（必填）": f"B：{B}\nA：{A}\nC：{C}", "选项技能": "A. act B. ask C. defer", "回合": "第一回合"},
        OPTIONS
        | {"反应A": A, "选项B的反应": B, "Reaction C": C, "反应D": "", "技能A": "act", "技能B": "Ask", "技能C": "请示"},
        SHUFFLED | {"反应": f"{C}\n{A}\n{B}", "moves": "defer, act, ask"},
        SHUFFLED | {"反应": f"A. {A}\nB. {B}\nC. {C}", "moves": "C. defer\nA. act\nB. ask"},
    ],
)
def test_a_typed_turn_keeps_each_reaction_and_move_with_its_option(cells):
    [row] = read(as_csv(TYPED | cells)).rows
    wanted = {name: FIRST[name] for name in (*TURN_FIELDS, "options", "answer")}
    assert ({name: row.content[name] for name in wanted}, row.meta) == (wanted, {})


def test_reactions_follow_labelled_objects_and_are_refused_where_the_options_have_no_order():
    labelled = [{"label": letter, "text": FIRST["options"]["ABC".index(letter)]} for letter in "CAB"]
    [row] = read(rows.jsonl([FIRST | {"options": labelled, "reactions": [C, A, B]}])).rows
    assert (row.item.options, row.item.reactions) == (FIRST["options"], REACTIONS)
    unordered = {"answer": {"correct_answers": ["甲"], "wrong_answers": ["乙", "丙"]}, "options": None}
    for layout in (unordered, {"options": {each["label"]: each["text"] for each in labelled}}):
        [problem] = read(rows.jsonl([FIRST | layout])).problems
        assert "unclear which option" in problem.message


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ({"反应": f"{A}\n{B}"}, "Options: 3. Reactions: 2"),
        ({"反应": f"A. {A}\nA. {B}\nB. {C}"}, "letter of its own option"),
        ({"反应": '["好", "不好”]'}, "valid JSON"),
        ({"反应A": A, "反应B": B, "反应C": ""}, "option C is empty"),
        ({"反应": A, "反应A": A}, "Keep one"),
        ({"反应": f"{A}|{B}|{C}", "回合": "13"}, "from 1 to 12"),
        ({"反应": f"{A}|{B}|{C}", "回合": "1.5"}, "from 1 to 12"),
        ({"反应": f"{A}|{B}|{C}", "技能": "共情"}, "isn't one of"),
    ],
)
def test_a_bad_cell_is_named(cells, words):
    [problem] = read(as_csv(TYPED | OPTIONS | cells)).problems
    assert problem.line == 2
    assert words in problem.message


def test_other_files_keep_such_columns_in_meta_through_an_export(cast):
    extras = [{"turn": 3, "skill": "共情"}, {"event": "婚礼", "reactions": ["赞"]}, {"turn": 1, "event": "散会"}]
    cast.load(*(rows.single(question=f"第{number}问？", **extra) for number, extra in enumerate(extras)))
    assert [each["meta"] for each in exported(cast.project)] == extras
    assert b"reactions" not in export(cast.project, "csv").splitlines()[0]
    cast.load(*episode())
    for file_format in ("jsonl", "csv"):
        assert cast.import_bytes(export(cast.project, file_format), update=True).unchanged == 7


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx", "parquet"])
def test_a_mixed_bank_comes_back_the_same_here_and_in_another_project(cast, file_format):
    cast.load(*episode()[::-1], rows.single())
    before = exported(cast.project)
    assert turns_in(before[:4]) == turns_in(episode())
    if file_format == "parquet":
        table = pyarrow.Table.from_pylist([each | {"meta": None, "origin": None} for each in before])
        pyarrow.parquet.write_table(table, file := io.BytesIO())
    data = file.getvalue() if file_format == "parquet" else export(cast.project, file_format)
    assert cast.import_bytes(data, update=True).counts == {"created": 0, "updated": 0, "unchanged": 5, "invalid": 0}
    cast.project = cast.outsider.project
    assert (cast.import_bytes(data).created, cast.import_bytes(data).unchanged) == (5, 5)
    assert turns_in(exported(cast.project)) == turns_in(before)


def test_two_episodes_may_share_an_opening_a_first_turn_and_every_question(cast):
    header = ["情境编号", "情境", "回合", "事件", "题干", "选项A", "选项B", "答案", "反应A", "反应B"]
    asked = ["你怎么做？", "答应", "拒绝"]
    lines = [
        ["甲", OPENING, 1, "", *asked, "A", "好。", "算了。"],
        ["", "", 3, "他又来了。", *asked, "A", "好。", "算了。"],
        ["", "", 2, "他改了口。", *asked, "B", "好。", "算了。"],
        ["乙", "", 2, "他改了口。", *asked, "A", "行。", "算了。"],
        ["乙", OPENING, 1, "", *asked, "A", "好。", "算了。"],
    ]
    data = saved(book_of(回合=[header, *lines]))
    report = cast.import_bytes(data)
    assert (report.created, report.problems, report.warnings) == (5, [], [])
    assert [(each["turn"], *each["answer"]) for each in exported(cast.project)] == [
        (1, "A"), (2, "B"), (3, "A"), (1, "A"), (2, "A"),
    ]  # fmt: skip
    assert cast.import_bytes(data).unchanged == 5
    third = ["乙", OPENING, *lines[1][2:]]
    assert "Several episodes" in str(
        cast.import_bytes(saved(book_of(回合=[header, ["", OPENING, 4, *third[3:]]]))).problems
    )
    assert cast.import_bytes(saved(book_of(回合=[header, third]))).created == 1


def test_a_bad_episode_is_refused_by_its_line_or_skipped_whole(cast):
    one, two, three, four = episode()
    good = episode("你是新来的图书管理员。")[:2]
    bad_files = [
        ([one, two, four], 3, "no turn 3"),
        ([one, two, three | {"turn": 2}], 3, "turn 2 twice"),
        ([one, two, two], 3, "turn 2 twice"),
        ([one], 1, "only turn"),
        ([one, two | {"reactions": ["好。"]}, three], 2, "Options: 3. Reactions: 1"),
        ([one, two, three | {"event": ""}], 3, ""),
        ([one, rows.single(story=OPENING), two], 2, "never both"),
    ]
    for records, line, words in bad_files:
        for dry_run in (True, False):
            found = refusals(cast, records + good, dry_run=dry_run)
            assert list(found) == [line]
            assert words in found[line]
        assert counts(cast, records + good, skip_invalid=True, dry_run=True) == (2, 0, 0, len(records))
    assert not Item.objects.exists()
    report = cast.import_bytes(rows.jsonl([*good, one, two]).rstrip() + b'\n{"turn": 3, ', skip_invalid=True)
    assert (report.created, [problem.line for problem in report.problems]) == (2, [3, 4, 5])
    assert "skipped because of items.jsonl, line 5" in report.problems[0].message


def test_rows_are_checked_against_the_bank_and_a_refusal_counts_as_a_sight(cast):
    one, two, three, four = episode()
    turns = cast.load(one, two)
    cast.load(plain := rows.single())
    assert "never both" in refusals(cast, [rows.single(story=OPENING)])[1]
    assert "never both" in refusals(cast, episode(plain["story"]))[1]
    assert "no turn 3" in refusals(cast, [four], by=cast.lead, dry_run=True)[1]
    assert Exposure.objects.filter(user=cast.lead.user, revision__item__in=turns).count() == 2
    assert "edit its row in an export" in refusals(cast, [two | {"event": "没有通知。"}])[1]
    assert counts(cast, [one, two, three, four]) == (2, 0, 2, 0)
    assert cast.project.scenarios.count() == 2


def test_an_edited_export_reopens_the_later_turns_and_a_bad_row_stops_its_whole_episode(cast):
    cast.load(*episode())
    records = exported(cast.project)
    records[1]["reactions"][0] = "没有人来看。"
    emptied = dict.fromkeys(TURN_FIELDS)
    for last in ({"turn": 5}, emptied, {"turn": None}, {"story": ""}, {"answer": ["A"]}):
        changed = [*records[:3], records[3] | last]
        assert counts(cast, changed, update=True, skip_invalid=True) == (0, 0, 2, 2)
    report = cast.import_bytes(rows.jsonl(records), update=True)
    assert report.updated == 1
    assert "because a turn before them changed: 2." in " ".join(report.warnings)
    assert [each["revision"] for each in exported(cast.project)] == [1, 2, 2, 2]
    assert counts(cast, records, update=True) == (0, 0, 4, 0)


def test_a_filtered_export_takes_whole_episodes_and_discarded_turns_stay_behind(cast, tmp_path):
    turns = cast.load(*episode(), rows.single())
    out, said = tmp_path / "open.jsonl", io.StringIO()
    call_command("export", "som", "--type", "open", "--out", str(out), stdout=io.StringIO(), stderr=said)
    assert "whole" in said.getvalue()
    assert turns_in(map(json.loads, out.read_text().splitlines())) == turns_in(episode())
    cast.lead.post(f"items/{turns[2].pk}/discard", note="重写")
    cast.load(episode()[3] | {"turn": 3})
    data = export(cast.project, "csv")
    assert cast.import_bytes(data).unchanged == 6
    cast.project = cast.outsider.project
    report = cast.import_bytes(data)
    assert (report.created, report.problems) == (4, [])
    assert "were discarded: 2" in " ".join(report.warnings)


def sheet_of(cast):
    return list(csv.DictReader(io.StringIO(export(cast.project, "csv").decode("utf-8-sig"))))


def without(records, *names):
    return [{name: cell for name, cell in record.items() if name not in names} for record in records]


def test_an_export_without_some_of_a_turns_columns_is_refused_and_without_all_keeps_them(cast):
    cast.load(*episode(), rows.single())
    sheet = sheet_of(cast)
    sheet[3]["question"] = "你怎么更正？"
    for gone, named in ((["reactions"], "reactions"), (["turn", "event", "reactions"], "turn, event, reactions")):
        report = cast.import_bytes(as_csv(*without(sheet, *gone)), update=True)
        assert [problem.line for problem in report.problems] == [2, 3, 4, 5]
        assert f"lacks these columns: {named}." in report.problems[0].message
    assert cast.import_bytes(as_csv(*without(sheet, *TURN_FIELDS)), update=True).updated == 1
    last = exported(cast.project)[3]
    assert (last["question"], last["reactions"], last["meta"]) == ("你怎么更正？", episode()[3]["reactions"], {})


def test_what_belongs_to_an_option_follows_it_unless_it_was_moved_too(cast):
    cast.load(*episode(option_reasons=["甲", "乙", "丙"])[:2])
    first, second = sheet = sheet_of(cast)
    for row, key in zip(sheet, "AB", strict=True):
        row |= {"option_A": row["option_B"], "option_B": row["option_A"], "answer": key}
    first["reactions"] = json.dumps([A, B, "她没说话。"])
    one, two, three = json.loads(second["reactions"])
    second["reactions"] = json.dumps([two, one, three])
    report = cast.import_bytes(as_csv(*sheet), update=True)
    stored = exported(cast.project)
    assert [each["reactions"] for each in stored] == [[B, A, "她没说话。"], [two, one, three]]
    for each in stored:
        assert (each["moves"], each["option_reasons"]) == (["ask", "act", "defer"], ["乙", "甲", "丙"])
    assert report.rows[0].item.reactions == stored[0]["reactions"]
    assert ["moved with them: 2" in each for each in report.warnings] == [True]
    assert cast.import_bytes(as_csv(*sheet), update=True).unchanged == 2

    row = without(sheet_of(cast), "moves", "option_reasons")[0]
    row |= {"option_A": row["option_B"], "option_B": row["option_A"], "reactions": json.dumps(["好。", A, C])}
    warnings = " ".join(cast.import_bytes(as_csv(row), update=True).warnings)
    assert "still stand in their old places: 1" in warnings and "isn't the turn's skill: 1" in warnings
    assert exported(cast.project)[0]["option_reasons"] == ["甲", "乙", "丙"]


def test_a_message_names_the_cause_and_the_files_own_column(cast):
    def said(data, **options):
        report = cast.import_bytes(data, dry_run=True, **options)
        return " ".join([*map(str, report.problems), *report.warnings])

    first = TYPED | OPTIONS | {"反应A": A, "反应B": B, "反应C": C}
    second, third = (first | {"情境": "", "回合": turn} for turn in "23")
    renamed = [{name.replace("反应", "回应"): cell for name, cell in row.items()} for row in (first, second)]
    assert "no column was found for: reactions (反应)" in said(as_csv(*renamed))
    assert "line 2 has no turn number" in said(as_csv(first | {"回合": ""}, second))
    assert said(as_csv(first, second | {"回合": ""}, third)).count("line 3 has no turn number") == 2
    assert "ask (询问)" in said(as_csv(first | {"技能": "共情"}, second))
    assert "line 3, 反应B" in said(as_csv(first, second | {"反应B": ""}))
    assert "line 3, 技能B" in said(as_csv(first, second | {"技能A": "询问", "技能B": "共情"}))
    one, two, three, _four = episode()
    for name in ("event", "reactions"):
        for story in ([], ["story"]):
            words = said(rows.jsonl([one, *without([two], name, *story), *without([three], *story)]))
            assert f"no column was found for: {name}" in words and "never both" not in words


def test_deleting_a_middle_row_of_an_export_says_what_to_do(cast):
    cast.load(*episode())
    one, two, three, four = exported(cast.project)
    assert "doesn't remove its turn" in cast.import_bytes(rows.jsonl([one, three, four]), update=True).warnings[0]
    renumbered = [one, three | {"turn": 2}, four | {"turn": 3}]
    assert "give its row the last number" in refusals(cast, renumbered, update=True)[2]
    assert cast.import_bytes(rows.jsonl([*renumbered, two | {"turn": 4}]), update=True).updated == 3
    cast.project = cast.outsider.project
    assert "renumber the later turns" in refusals(cast, [one, three, four])[2]
