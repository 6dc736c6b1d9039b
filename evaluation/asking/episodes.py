"""Asking a model an episode's turns, as one conversation that holds its own earlier replies."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from evaluation.asking.ask import Respondent, Transcript, ask_about
from evaluation.asking.points import POINTS, for_points, shipped_rubric
from evaluation.asking.prompts import PlayedTurn, Prompt, prompt_for
from evaluation.asking.reading import READER_VERSION, played_turn
from evaluation.asking.rubric import DEFAULT_THRESHOLD, Rubric
from evaluation.enums import AnswerOutcome
from evaluation.models import Reply
from jobs.models import Unit

Turn = Mapping[str, Any]  # a keyed record


def rubric_of_points(turn: Turn) -> Rubric | None:
    points = turn.get("points")
    return for_points(shipped_rubric(POINTS, turn["language"]), len(points)) if points else None


def ask_episode(
    turns: Sequence[Turn],
    *,
    unit: Unit,
    seed: int,
    model: Respondent | Callable[[Turn, Prompt], Respondent | Reply],
    prompt_of: Callable[..., Prompt] = prompt_for,
    judges: Sequence[Respondent] | Callable[[Turn], Sequence[Respondent]] = (),
    rubric_of: Callable[[Turn], Rubric | None] = rubric_of_points,
    threshold: float = DEFAULT_THRESHOLD,
    hidden_name: str | None = None,
    reader: int = READER_VERSION,
    even_unjudged: bool = False,
    after_turn: Callable[[Turn, Transcript], None] = lambda _turn, _transcript: None,
) -> list[Transcript]:
    """A transcript for each of `turns`, which run from the first. Those after a failed call are unscored and empty.

    `prompt_of` is `prompt_for` with its options set, such as `partial(prompt_for, shuffle_seed=3)`. `model` and
    `judges` may be functions that say who replies to each turn. `after_turn` gets each turn that the model replied to,
    before the next is asked. The rest is as for `ask_about`.
    """
    if [turn["turn"] for turn in turns] != list(range(1, len(turns) + 1)):
        raise ValueError("An episode is asked in order, from its first turn.")
    transcripts: list[Transcript] = []
    played: list[PlayedTurn] = []
    for turn in turns:
        prompt = prompt_of(turn, after=played[-1] if played else None)
        transcript = ask_about(
            turn,
            prompt,
            unit=unit,
            seed=seed,
            model=model if isinstance(model, Respondent) else model(turn, prompt),
            judges=judges(turn) if callable(judges) else judges,
            rubric=rubric_of(turn),
            threshold=threshold,
            hidden_name=hidden_name,
            reader=reader,
            # The next turn's conversation needs the reply, whether or not it is scored.
            even_unjudged=even_unjudged or turn is not turns[-1],
            earlier=played,
        )
        transcripts.append(transcript)
        if not transcript.answered:
            break
        after_turn(turn, transcript)
        played.append(played_turn(turn, prompt, transcript.reply, reader=reader))
    not_reached = Transcript(Prompt([], [], []), AnswerOutcome.UNSCORED)
    return transcripts + [not_reached] * (len(turns) - len(transcripts))
