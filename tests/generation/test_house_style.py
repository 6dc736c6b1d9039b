"""A variant or repair of an imported item answers for the faults that it adds, and not for those of its parent."""

import pytest

from tests.support import rows, writer
from tests.support.cast import REVISE

# No rationale, reasons, quotes or table; one right option, which is long; an option that points at the others.
IMPORTED = rows.multi(options=["她以为钥匙还在自己早上放的抽屉里", "在墙上", "在仓库", "以上都不对"], answer=["A"])
LONGER = rows.STORY + "中午，她回来了。"


def rewrite(body, change):
    written = writer.echo(body) | {"story": rows.STORY + writer.filler(1, 350), "knowledge": []}
    change(written, written["items"][0])
    return written


def repair(body, change):
    written = writer.original(body) | {"story": LONGER, "note": "补了一句。"}
    change(written, written["item"])
    return written


@pytest.mark.parametrize("reply", [rewrite, repair])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda all_, item: None, set()),
        (lambda all_, item: item.update(rationale="所以选项A正确。"), {"position"}),
        (lambda all_, item: item.update(evidence=["没有这句"]), {"quote"}),
        (lambda all_, item: all_.update(story=all_["story"] + "我走了。"), {"third_person"}),
        (lambda all_, item: all_.update(knowledge=[{"who": "路人", "knows": "一切", "how": "听说"}]), {"knowledge"}),
    ],
)
def test_only_a_new_fault_is_sent_back(cast, model, run, reply, change, expected):
    [item] = cast.load(IMPORTED)
    model(lambda body: reply(body, change))
    if reply is repair:
        cast.ann.review(REVISE)
        cast.ben.review(REVISE)
    [unit] = run(f"items/{item.pk}/draft-repairs") if reply is repair else run("rewrites", kind=["length"])
    assert {fault["code"] for fault in unit["candidates"][0]["faults"]} == expected
