import pytest
from django.db import transaction

from annotation.enums import Status
from annotation.models import Item
from annotation.status import Revised, SetAside, change_status
from sombench_core.db import execute
from tests.support import rows


@pytest.mark.parametrize(
    "write",
    [
        lambda item: Item.objects.update(held=True, status=Status.DRAFT),
        lambda item: item.save(),
        lambda item: Item.objects.bulk_update([item], ["status"]),
        lambda item: execute("update annotation_item\n set status='draft'", {}),
    ],
    ids=["update", "save", "bulk_update", "raw"],
)
def test_a_status_written_anywhere_else_fails_the_test_that_reaches_it(cast, write):
    [item] = cast.load(rows.single())
    with pytest.raises(AssertionError, match="change_status"), transaction.atomic():
        write(item)
    assert Item.objects.filter(status=Status.IN_REVIEW).update(held=True) == 1


def test_a_revision_moves_no_item_that_has_left_the_state_it_was_read_in(cast):
    [item] = cast.load(rows.single())
    same = item.current_id
    assert change_status([Revised(same, f"{item.pk}.0", undoes_discard=False)]) == 0
    assert change_status([Revised(same, same, undoes_discard=True)]) == 0
    assert change_status([Revised(same, same, undoes_discard=False)]) == 1
    assert change_status([SetAside(item.family_id, aside=True)]) == 1
    assert change_status([Revised(same, same, undoes_discard=False)]) == 0


def test_a_family_that_comes_back_leaves_alone_the_items_that_were_never_set_aside(cast):
    [item] = cast.load(rows.single())
    assert change_status([SetAside(item.family_id, aside=False)]) == 0
    assert Item.objects.get().status == Status.IN_REVIEW
