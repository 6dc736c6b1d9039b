"""Simulated players of the demo's episodes. `python -m tests.evaluation.figures.habit_players` prints their rates."""

import os
import random
from collections import Counter
from itertools import cycle, islice

import django


def choices():
    """For each demo episode, its turns with moves as (moves, the key's place)."""
    from sombench_site.operations.demo.samples import sample_episodes

    return [
        [(turn["moves"], "ABCD".index(turn["answer"][0])) for turn in each["items"] if turn.get("moves")]
        for each in sample_episodes().values()
    ]


def even(accuracy, spread=0.0):
    """Its errors fall evenly on the wrong options. Its accuracy differs between episodes by up to `spread`."""

    def choose(moves, key, rng, ease):
        wrong = [place for place in range(len(moves)) if place != key]
        return key if rng.random() < accuracy + spread * ease else rng.choice(wrong)

    return choose


def guesser(moves, key, rng, ease):
    return rng.randrange(len(moves))


perfect = even(1)


def always(move, otherwise=perfect):
    def choose(moves, key, rng, ease):
        if move in moves:
            return key if moves[key] == move else moves.index(move)
        return otherwise(moves, key, rng, ease)

    return choose


def never(move, otherwise=perfect):
    def choose(moves, key, rng, ease):
        place = otherwise(moves, key, rng, ease)
        return place if moves[place] != move else rng.choice([n for n, each in enumerate(moves) if each != move])

    return choose


def play(player, episodes, rng):
    records = []
    for family, turns in enumerate(episodes):
        ease = rng.uniform(-1, 1)
        for number, (moves, key) in enumerate(turns):
            place = player(moves, key, rng, ease)
            turn = {
                "id": (family, number),
                "family_id": family,
                "type": "single",
                "option_count": len(moves),
                "moves": moves,
            }
            outcome = "correct" if place == key else "wrong"
            records.append(turn | {"key": ["ABCD"[key]], "answer": ["ABCD"[place]], "outcome": outcome})
    return records


def rates(player, families, runs, seed=0):
    """By (habit, lean), the share of runs that name it, as a verdict or a hint. The demo's episodes recur in turn."""
    from evaluation.figures.habits import habits

    rng, episodes = random.Random(seed), list(islice(cycle(choices()), families))
    named = Counter(
        (habit, each["hint"] or each["verdict"])
        for _run in range(runs)
        for habit, each in habits(play(player, episodes, rng)).items()
    )
    return Counter({pair: count / runs for pair, count in named.items() if pair[1] in ("too_much", "too_little")})


EVEN = {"guesser": guesser, **{f"{share:.0%} right": even(share) for share in (0.1, 0.5, 0.7, 0.9)}}
EVEN["30% to 90% right, by episode"] = even(0.6, spread=0.3)
LEANING = {
    (f"{policy.__name__} {move}, else {name}", move, lean): policy(move, otherwise)
    for move in ("ask", "defer")
    for policy, lean in ((always, "too_much"), (never, "too_little"))
    for name, otherwise in (("right", perfect), ("70% right", even(0.7)), ("guessing", guesser))
}


def main(runs=1000):
    for families in (4, 7, 10, 30, 100):
        print(f"{families} families. False leans for ask, defer and either:")
        for name, player in EVEN.items():
            found = rates(player, families, runs)
            shares = (
                found[habit, "too_much"] + found[habit, "too_little"] for habit in ("ask", "defer", "ask_or_defer")
            )
            print(f"  {name}:", *(f"{share:.1%}" for share in shares))
        print("Named rightly:")
        for (name, move, lean), player in LEANING.items():
            print(f"  {name}: {rates(player, families, runs // 10)[move, lean]:.0%}")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    main()
