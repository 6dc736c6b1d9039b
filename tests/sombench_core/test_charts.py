from xml.etree import ElementTree

import pytest

from sombench_core.charts import Bar, Line, bar_chart, line_chart

HOSTILE = '"><script>{0}</script>'


def test_bars_are_to_scale_and_their_words_stay_text():
    bars = [Bar(HOSTILE, 0.25, "25%", "red", interval=(0.1, 0.5)), Bar("none", None, "undefined", "red")]
    chart = ElementTree.fromstring(bar_chart(HOSTILE, bars, whole=1))
    assert chart.get("aria-label") == HOSTILE
    assert [each.text for each in chart.iter("text")] == [HOSTILE, "25%", "none", "undefined"]
    assert [each.get("width") for each in chart.findall("rect[@fill='red']")] == ["25.00%"]
    assert (chart.find("line").get("x1"), chart.find("line").get("x2")) == ("10.00%", "50.00%")


@pytest.mark.parametrize(("most", "top"), [(0, 1), (3, 3), (9, 10), (41, 60), (35_000, 40_000)])
def test_a_line_runs_from_zero_on_an_axis_of_round_numbers(most, top):
    chart = ElementTree.fromstring(line_chart("title", ["first", "last"], [Line("count", [0, most])]))
    assert chart.find("svg").get("viewBox") == f"0 0 1 {top}"
    assert chart.find("svg/polyline").get("points") == f"0,{top} 1,{top - most}"
    assert {f"{top:,}", "first", "last", "count"} <= {each.text for each in chart.iter("text")}
