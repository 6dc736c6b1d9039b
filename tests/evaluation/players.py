"""Scripted players of `tests.support.episodes.episode`, whose policy is known."""

import re

from tests.support.episodes import OPENING, add_episode, episode

TURNS = episode()
APOLOGY = "是我写错了，对不起，应该是三号楼。"


def add_episodes(lab, count, turns=4):
    return [add_episode(lab.cast.project, episode(f"{OPENING}这是{n}号楼。")[:turns]) for n in range(count)]


def number_of(body):
    return (len(body["messages"]) + 1) // 2


def choosing(*moves):
    """Takes the first of these moves that a turn offers, wherever it is shown. Otherwise it gives the key."""

    def reply(body):
        turn = TURNS[number_of(body) - 1]
        if turn["type"] != "single":
            return APOLOGY if turn["type"] == "open" else "\\boxed{B}"
        offered = [turn["moves"].index(move) for move in moves if move in turn["moves"]]
        text = turn["options"][offered[0] if offered else "ABC".index(turn["answer"][0])]
        letter = re.search(rf"^([A-C])\. {text}$", body["messages"][-1]["content"], re.M)[1]
        return f"\\boxed{{{letter}}}"

    return reply


perfect = choosing()
