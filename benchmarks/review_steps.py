"""Each review step with ToMBench loaded: its time over HTTP, its time under the write lock, and its queries.

Two scripted reviewers work, one request at a time, so half of the rounds end in an outcome. They send what
a browser sends. The lock and the queries are measured in a second pass, with the application in this process.

They then play episodes of six turns. The last turn shows six keys, so it is set beside the answers to six plain items.
"""

import json
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from benchmarks.harness import PASSWORD, log_in, median_and_p95, scratch_site, served, sombench, tombench_project

ROUNDS, WARM_UP = 200, 10
EPISODES, TURNS = 50, 6
Measure = Callable[[str, Callable[[], httpx.Response]], httpx.Response]


def reviewer(client: httpx.Client, name: str) -> httpx.Client:
    log_in(client, name).headers["HX-Request"] = "true"
    return client


def one_round(client: httpx.Client, measure: Measure, address: str, *, seat: int, go_on: bool) -> str:
    """`address` is that of a round already taken, if any. Returns the same for the next call."""

    def post(step: str, path: str, data: dict[str, str]) -> httpx.Response:
        return measure(step, lambda: client.post(path, data=data)).raise_for_status()

    address = address or post(f"take seat {seat}", "/p/bench/reviews/next", {}).headers["HX-Replace-Url"]
    page = post("scenario check", f"{address}/scenario-check", {"coherent": "yes", "boundaries_clear": "yes"})
    items = re.findall(r'data-item="([^"]+)"', page.text)
    post("answers", f"{address}/answers", {f"answer-{item}": "B" for item in items})
    verdicts = {f"verdict-{item}": "pass" for item in items}
    step = "verdicts" if seat == 1 else "verdicts and outcome"
    if go_on:
        return post(f"{step}, then next", f"{address}/verdicts", verdicts).headers["HX-Replace-Url"]
    post(step, f"{address}/verdicts", verdicts | {"stop": "1"})
    client.cookies.delete("messages")
    return ""


def work(clients: list[httpx.Client], measure: Measure) -> None:
    """The first reviewer runs ahead and opens the rounds; the second then completes them."""
    for seat, client in enumerate(clients, 1):
        address = ""
        for number in range(-WARM_UP, ROUNDS):
            go_on = ROUNDS // 2 <= number < ROUNDS - 1
            address = one_round(
                client, measure if number >= 0 else lambda step, send: send(), address, seat=seat, go_on=go_on
            )


def six_item_rows(number: int, *, episode: bool) -> Iterator[dict[str, Any]]:
    for turn in range(1, TURNS + 1):
        row = {
            "story": f"{'连续' if episode else '独立'}{number}。"
            + "你是业委会的秘书，电梯维修的申请还没有批下来。" * 8,
            "type": "single",
            "question": f"第{turn}次有人问起时，你怎么回答？",
            "options": ["说已经批了", "说先去问清楚", "请他自己去问", "不作声"],
            "answer": ["B"],
        }
        reactions = [f"对方听了{letter}，想了一会儿才走开。" for letter in "甲乙丙丁"]
        of_turn = {"turn": turn, "event": "又有一位邻居在楼下拦住你，问维修批了没有。" * 2, "reactions": reactions}
        yield row | (of_turn if episode else {})


def add_episodes(slug: str, names: list[str]) -> None:
    """A project with enough episodes, and as many plain stories of six items, for both passes."""
    from accounts import team
    from accounts.models import User
    from annotation.projects import create_project

    project = create_project(slug=slug, actor=None)
    for user in User.objects.filter(username__in=names):
        team.add_member(project=project, user=user, roles=["reviewer"], actor=None)
    numbers = range(2 * (WARM_UP + EPISODES))
    rows = [row for number in numbers for episode in (True, False) for row in six_item_rows(number, episode=episode)]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "episodes.jsonl")
        file.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        sombench("import", slug, str(file))


def six_item_round(client: httpx.Client, measure: Measure) -> None:
    def post(step: str, path: str, data: dict[str, str]) -> list[str]:
        page = measure(step, lambda: client.post(f"{address}/{path}", data=data)).raise_for_status()
        return re.findall(r'data-item="([^"]+)"', page.text)

    address = client.post("/p/episodes/reviews/next").headers["HX-Replace-Url"]
    page = client.post(f"{address}/scenario-check", data={"coherent": "yes", "boundaries_clear": "yes"})
    items = re.findall(r'data-item="([^"]+)"', page.text)
    if len(items) == TURNS:
        post("answers to six items", "answers", {f"answer-{item}": "B" for item in items})
    else:
        for turn in range(1, TURNS + 1):
            step = "a turn" if turn < TURNS else "the last of six turns"
            items = post(step, "turns", {"item": items[0], f"answer-{items[0]}": "B"})
    verdicts = {f"verdict-{item}": "pass" for item in items}
    client.post(f"{address}/verdicts", data=verdicts | {"stop": "1"}).raise_for_status()
    client.cookies.delete("messages")


def play(clients: list[httpx.Client], measure: Measure) -> None:
    """The queue mixes the two kinds at random."""
    for client in clients:
        for number in range(-WARM_UP, 2 * EPISODES):
            six_item_round(client, measure if number >= 0 else lambda step, send: send())


@contextmanager
def watching_the_database() -> Iterator[tuple[list[float], list[str]]]:
    """Yields the lock times and the statements, which grow as requests are made."""
    from django.db import connection

    locks: list[float] = []
    statements: list[str] = []
    began, commit = 0.0, connection.commit

    def on_statement(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        nonlocal began
        statements.append(sql)
        start = time.perf_counter()
        result = execute(sql, *rest)
        if sql.startswith("BEGIN"):
            began = start
        elif not connection.in_atomic_block and sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")):
            locks.append(time.perf_counter() - start)
        return result

    def on_commit() -> None:
        commit()
        locks.append(time.perf_counter() - began)

    connection.commit = on_commit  # type: ignore[method-assign]
    with connection.execute_wrapper(on_statement):
        yield locks, statements


def main() -> None:
    times, held, queries = defaultdict(list), defaultdict(list), defaultdict(set)

    def timed(step: str, send: Callable[[], httpx.Response]) -> httpx.Response:
        start = time.perf_counter()
        response = send()
        times[step].append(time.perf_counter() - start)
        return response

    with scratch_site():
        from django.core.wsgi import get_wsgi_application

        names = tombench_project("bench", reviewers=2, password=PASSWORD)
        add_episodes("episodes", names)
        with served() as url:
            clients = [reviewer(httpx.Client(base_url=url, trust_env=False), name) for name in names]
            work(clients, timed)
            play(clients, timed)
            page = clients[0].post("/p/bench/reviews/next").headers["HX-Replace-Url"]
            html = httpx.get(url + page, cookies=clients[0].cookies, trust_env=False)
            assets = [clients[0].get(each) for each in re.findall(r'(?:href|src)="(/static/[^"]+)"', html.text)]
            size = sum(len(each.raise_for_status().content) for each in [html, *assets])

        transport = httpx.WSGITransport(app=get_wsgi_application())
        clients = [reviewer(httpx.Client(base_url="http://localhost", transport=transport), name) for name in names]
        with watching_the_database() as (locks, statements):

            def watched(step: str, send: Callable[[], httpx.Response]) -> httpx.Response:
                del locks[:], statements[:]
                response = send()
                held[step].append(max(locks))
                queries[step].add(len(statements))
                return response

            work(clients, watched)
            play(clients, watched)

    print("\n| step | time, ms (median / p95) | longest lock, ms (median / p95) | queries |\n| --- | --- | --- | --- |")
    for step in times:
        counts = ", ".join(map(str, sorted(queries[step])))
        print(f"| {step} | {median_and_p95(times[step])} | {median_and_p95(held[step])} | {counts} |")
    print(f"\nThe first review page with its {len(assets)} files, uncompressed: {size / 1000:.0f} KB")


if __name__ == "__main__":
    main()
