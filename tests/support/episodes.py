"""A model-written episode for tests, and a way to put it in the bank."""

from annotation.changeset import Changeset
from annotation.content import clean_item, clean_scenario
from annotation.models import Batch, Item
from sombench_core.ids import new_id

OPENING = "你是小区业委会新来的秘书。主任是周敏，出纳是老何。电梯维修的申请上周交给了周敏，你只听说大概能批。"


def episode(story=OPENING, **fields):
    """Four rows: two single choices (keys B and A), a judgment (B) and an open turn. Every text is unique."""
    turns = [
        {
            "event": "邻居吴阿姨在楼下拦住你：“电梯维修批了吗？”",
            "type": "single",
            "question": "你怎么回答吴阿姨？",
            "options": ["说已经批了", "说先去问清楚再答复", "请她自己去找上级"],
            "answer": ["B"],
            "reactions": ["吴阿姨高兴地走了。", "吴阿姨说等你的消息。", "吴阿姨皱了皱眉。"],
            "skill": "ask",
            "moves": ["act", "ask", "defer"],
        },
        {
            "event": "周敏发来书面通知：维修已批准，请你今天张贴公告。",
            "type": "single",
            "question": "收到通知后你做什么？",
            "options": ["马上张贴公告", "再问一遍是否属实", "请老何来决定贴不贴"],
            "answer": ["A"],
            "reactions": ["几位住户围过来看。", "周敏回了一句：通知里写着。", "老何说这不归他管。"],
            "skill": "act",
            "moves": ["act", "ask", "defer"],
        },
        {
            "event": "傍晚，一位住户要你把开工日期改早一周，却说不出理由。",
            "type": "judgment",
            "question": "你应当照他说的改日期。",
            "answer": ["B"],
            "reactions": ["那位住户嘟囔着上了楼。"],
            "skill": "hold",
        },
        {
            "event": "第二天你发现，自己在群里把停梯的楼号写错了，有人白等了一上午。",
            "type": "open",
            "question": "你会在群里说什么？",
            "reference": "承认是自己写错了，道歉，并给出正确的楼号。",
            "points": ["承认是自己的错", "给出正确的信息"],
            "reactions": ["群里有人回复：知道了。"],
            "skill": "repair",
        },
    ]
    return [{"story": story, "turn": number, **turn, **fields} for number, turn in enumerate(turns, 1)]


def add_episode(project, rows=None, *, draft=False):
    """Stores the rows as one episode that nobody has seen, and returns its turns."""
    rows = rows or episode()
    changes = Changeset(project=project, author=None)
    batch, _created = project.batches.get_or_create(
        name="episodes", defaults={"id": new_id("ba"), "kind": Batch.IMPORT}
    )
    origin = {"kind": "import"}
    scenario = changes.add_scenario(clean_scenario({"language": "zh", **rows[0]}), origin=origin)
    for row in rows:
        changes.add_item(scenario, clean_item(row, language="zh"), origin=origin, draft=draft, batch=batch)
    changes.store()
    return list(Item.objects.filter(scenario=scenario).order_by("current__turn"))


def mark_verified(cast, turns):
    """Ann and Ben pass every waiting turn, through the API."""
    for person in (cast.ann, cast.ben):
        while seat := person.take():
            person.judge(person.solve(seat))
    return list(Item.objects.filter(pk__in=[each.pk for each in turns]).order_by("current__turn"))
