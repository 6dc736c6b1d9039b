from annotation.models import ItemRevision
from sombench_core.raw_sql import Select
from tests.support import rows

RELATED = ("item__scenario", "item__parent__item", "scenario_revision", "paradigm")


def fields(instance):
    return instance and {each.attname: getattr(instance, each.attname) for each in instance._meta.concrete_fields}


def tree(revision):
    item = revision.item
    return [fields(each) for each in (revision, item, item.scenario, item.parent, revision.scenario_revision)]


def test_it_gives_what_the_orm_gives_in_the_order_asked_and_in_one_query(cast, django_assert_num_queries):
    cast.load(rows.single(story="故事一。"), rows.single(story="故事二。"), rows.single(story="故事三。"))
    expected = list(ItemRevision.objects.select_related(*RELATED).order_by("-pk"))
    with django_assert_num_queries(1):
        found = Select(ItemRevision, *RELATED).in_order([each.pk for each in expected])
        assert [tree(each) for each in found] == [tree(each) for each in expected]
    assert len(found) == 3 and found[0].item.parent is None
    assert Select(ItemRevision).in_order([]) == []
