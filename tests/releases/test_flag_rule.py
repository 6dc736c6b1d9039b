import json

from releases.verify import verify_release
from tests.releases.conftest import lines
from tests.review.helpers import flag
from tests.support import rows


def test_a_release_states_the_rule_for_flags_and_verify_holds_it(cast, export):
    cast.set(adjudicate_flagged=True)
    flagged, _sibling = cast.load(rows.single(), rows.multi())
    flag(flagged, "甲疑")
    cast.ann.review(), cast.ben.review(), cast.adjudicator.adjudicate(right=False)
    cast.set(adjudicate_flagged=False)
    cast.verified(rows.single(story=f"后来，{rows.STORY}"))
    frozen = cast.lead.post("projects/som/releases", version="1.0").json()
    assert frozen["manifest"]["flag_rule"] == {"items": 2, "adjudicated": 1}
    assert "For 2 of the released items a further rule held" in frozen["methods"]["en"]
    folder = export()
    assert verify_release(folder).differences == []

    first, *others = lines(folder / "reviews.jsonl")
    for forged, said in [
        ({"reviews": first["reviews"][:2]}, "its reviews don't verify it"),
        ({"settings": first["settings"] | {"adjudicate_flagged": False}}, "its settings don't provide for"),
        ({"reason": "both_pass"}, "flag_rule isn't what the files hold"),
    ]:
        (folder / "reviews.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in [first | forged, *others]))
        assert said in " ".join(verify_release(folder).differences)
