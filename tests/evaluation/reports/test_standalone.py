import base64
import csv
import json
import re

from tests.evaluation.helpers import A
from tests.support import rows

HOSTILE = "</script><!--<img src=//elsewhere>"


def embedded(page):
    return json.loads(re.search(r'id="records">(.*?)</script>', page, re.DOTALL)[1])["answers"]


def figures(table):
    """Its labels are in the reader's language."""
    return [row | {"label": ""} for row in csv.DictReader(table.decode("utf-8-sig").splitlines())]


def test_the_report_file_holds_its_answers_as_text_and_the_public_one_holds_none(lab):
    lab.release(rows.single(), rows.open_item())
    lab.model("m", f"{HOSTILE}她会意外。{A}"), lab.judge("j", 8), lab.judge("k", 7)
    run = lab.evaluate("--judge", "j", "--judge", "k", "--shuffle")["run"]
    lab.command("run", "export", run, lab.folder / "public", "--public")
    private, public = ((lab.folder / name / "report.html").read_text("utf-8") for name in ("out", "public"))
    assert '<html lang="zh-Hans">' in private and "<img" not in private
    assert {address[:5] for address in re.findall(r'(?:href|src)="([^#][^"]*)"', private)} == {"data:"}
    table = base64.b64decode(re.search(r'base64,([^"]+)', private)[1])
    assert figures(table) == figures((lab.folder / "out/report.csv").read_bytes())
    single, judged = embedded(private)
    prompt, reply = (text for _label, text, _open in single["texts"])
    assert reply.startswith(HOSTILE)
    shown_key = re.search(r"([A-D])\W+前台的抽屉", prompt)[1]
    assert single["facts"].startswith(f"读出的作答：A；答案：{shown_key}")
    assert "j: 8" in judged["facts"] and "理由。" in judged["texts"][-1][1]
    assert [(each["question"], each["texts"]) for each in embedded(public)] == [("", [])] * 2
    assert not re.search("林晓|意外|抽屉|理由。|答案：", public)
