"""Model-written item records for tests."""

import json

STORY = "周一早上，林晓把会议室钥匙放进前台的抽屉，随后去了仓库。她走后，赵明把钥匙挂在了茶水间的墙上。"


def single(**fields):
    row = {"story": STORY, "type": "single", "question": "林晓会先去哪里找钥匙？", "answer": ["A"]}
    return {**row, "options": ["前台的抽屉", "茶水间的墙上", "仓库", "会议室"], **fields}


def multi(**fields):
    row = {"story": STORY, "type": "multi", "question": "下列哪些说法成立？", "answer": ["A", "C"]}
    return {
        **row,
        "options": ["赵明知道钥匙在哪里", "林晓知道钥匙被移动过", "林晓的信念是错的", "钥匙还在抽屉里"],
        **fields,
    }


def judgment(**fields):
    return {"story": STORY, "type": "judgment", "question": "赵明是故意的。", "answer": ["C"], **fields}


def open_item(**fields):
    row = {"story": STORY, "type": "open", "question": "林晓打开抽屉时会怎么想？"}
    return {**row, "reference": "她会意外，因为她不知道钥匙被拿走了。", **fields}


def scenario(story=STORY, **fields):
    """One item of each type."""
    return [make(story=story, **fields) for make in (single, multi, judgment, open_item)]


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
