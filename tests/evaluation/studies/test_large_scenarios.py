import pytest

from tests.evaluation.studies.conftest import Opened
from tests.support import rows


@pytest.mark.slow
def test_a_scenario_with_more_items_than_fit_a_page_is_sampled(lab):
    lab.release(*(rows.single(question=f"第{number}问？") for number in range(105)))
    study = Opened(lab.cast, scenarios_each=1, attention_checks=1)
    _secret, (sheet, end) = study.finish()
    assert (len(study.items), len(sheet["items"])) == (99, 100)
    assert end["stage"] != "solve"
