"""Who may take a seat in a round, as SQL conditions. `seat_queries` supplies their parameters.

`i` is a waiting item and `ri` its entry in a review round, which is NULL until the round opens. The arguments `who`
and `seat` are aliases of a member's row and an assignment's row.
"""


def first_choice(who: str) -> str:
    return f"(NOT {_saw_a_key(who)} AND NOT {_played_a_turn(who)} AND {_new_to_round(who)} AND {no_open_seat(who)})"


def could_take(who: str) -> str:
    """Now or later, even if only as a last resort."""
    return f"({on_duty(who)} AND {_eligible(who)})"


def _eligible(who: str) -> str:
    """For any seat of the round, if they have the role."""
    return f"({_new_to_round(who)} AND (NOT {exposed(who)} OR (%(allow_exposed)s AND NOT {_barred(who)})))"


def on_duty(who: str) -> str:
    has_role = f"CASE WHEN %(role)s = 'reviewer' THEN {who}.is_reviewer ELSE {who}.is_adjudicator END"
    return f"({who}.project_id = %(project)s AND NOT {who}.paused AND {has_role})"


def active(who: str) -> str:
    return f"({on_duty(who)} AND {who}.active_at > %(active_after)s)"


def _new_to_round(who: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM review_assignment a WHERE a.round_id = ri.round_id AND a.member_id = {who}.id)"


def no_open_seat(who: str, family: str = "i.family_id") -> str:
    return f"""NOT EXISTS (
        SELECT 1 FROM review_assignment a
        WHERE a.member_id = {who}.id AND a.family_id = {family} AND a.state = 'open')"""


def _saw_a_key(who: str, family: str = "i.family_id") -> str:
    return f"EXISTS (SELECT 1 FROM annotation_exposure e WHERE e.family_id = {family} AND e.user_id = {who}.user_id)"


def _played_a_turn(who: str, family: str = "i.family_id", but: str = "") -> str:
    elsewhere = f"AND played.id <> {but}.id" if but else ""
    return f"""EXISTS (
        SELECT 1 FROM review_assignment played
        WHERE played.family_id = {family} AND played.member_id = {who}.id AND played.turns_answered > 0 {elsewhere})"""


def exposed(who: str, family: str = "i.family_id", but: str = "") -> str:
    """Has seen some key in the family, or how one of its episodes goes on, in any seat but the one named."""
    return f"({_saw_a_key(who, family)} OR {_played_a_turn(who, family, but)})"


# An adjudicator only replays a turn on which the reviewers agreed, and may have met it in the episode's other rounds.
_ONLY_REPLAYED = """(%(role)s = 'adjudicator' AND r.verifies
    AND EXISTS (SELECT 1 FROM annotation_itemrevision v WHERE v.id = r.revision_id AND v.turn IS NOT NULL)
    AND NOT EXISTS (
      SELECT 1 FROM review_outcome o WHERE o.revision_id = r.revision_id AND o.result = 'in_adjudication'))"""


def _barred_from_round(who: str, round_id: str) -> str:
    """Has seen the key of a revision in the round, or wrote any revision of one of its items."""
    return f"""EXISTS (
        SELECT 1 FROM review_rounditem r JOIN annotation_exposure e ON e.item_id = r.item_id
        WHERE r.round_id = {round_id} AND e.user_id = {who}.user_id
          AND (e.via = 'wrote' OR (e.revision_id = r.revision_id AND NOT {_ONLY_REPLAYED})))"""


def _barred(who: str) -> str:
    # Any waiting item of the scenario may enter a new round. The search starts from them, as a family can be large.
    from_new_round = f"""EXISTS (
        SELECT 1 FROM annotation_item s JOIN annotation_exposure e ON e.item_id = s.id
        WHERE e.user_id = {who}.user_id AND (e.via = 'wrote' OR e.revision_id = s.current_id)
          AND s.scenario_id = i.scenario_id AND s.status = 'in_review' AND s.queue_place > 0 AND NOT s.held)"""
    return f"CASE WHEN ri.round_id IS NULL THEN {from_new_round} ELSE {_barred_from_round(who, 'ri.round_id')} END"


IS_LATER_TURN = "COALESCE((SELECT turn FROM annotation_itemrevision WHERE id = i.current_id), 0) > 1"


def after_earlier_turn(who: str) -> str:
    """Playing this round would show them the key of an earlier turn, which they may yet be needed to solve blind."""
    first_turn = """
        SELECT MIN(v.turn) FROM annotation_item t JOIN annotation_itemrevision v ON v.id = t.current_id
          LEFT JOIN review_rounditem entry ON entry.revision_id = v.id AND entry.verifies
        WHERE t.scenario_id = i.scenario_id AND t.status = i.status
          AND COALESCE(entry.round_id, '') = COALESCE(ri.round_id, '')"""
    # The CASE spares plain items a pass over their scenario.
    return f"""(CASE WHEN {IS_LATER_TURN} THEN EXISTS (
        SELECT 1 FROM annotation_item earlier JOIN annotation_itemrevision waits ON waits.id = earlier.current_id
        WHERE earlier.scenario_id = i.scenario_id AND NOT earlier.held AND waits.turn < ({first_turn})
          AND (earlier.status = 'in_review' OR (earlier.status = 'in_adjudication' AND {who}.is_adjudicator))
          AND NOT EXISTS (
            SELECT 1 FROM annotation_exposure e WHERE e.item_id = earlier.id AND e.user_id = {who}.user_id
              AND (e.via = 'wrote' OR e.revision_id = waits.id))
          AND NOT EXISTS (
            SELECT 1 FROM review_rounditem entry JOIN review_assignment a ON a.round_id = entry.round_id
            WHERE entry.revision_id = waits.id AND entry.verifies AND a.member_id = {who}.id)
      ) ELSE FALSE END)"""


def blindness_lost(seat: str, who: str) -> str:
    """The holder has seen what they mustn't, before giving their blind answers. Anyone may take a calibration."""
    return f"""({seat}.stage IN ('scenario', 'solve') AND {seat}.purpose <> 'calibration'
      AND ({_barred_from_round(who, f"{seat}.round_id")}
        OR (NOT %(allow_exposed)s AND {exposed(who, f"{seat}.family_id", but=seat)})))"""


def keeps_seat(seat: str, who: str) -> str:
    """The assignment has its seat, and nobody may take it over."""
    leased = f"{seat}.touched_at > %(idle_before)s AND {on_duty(who)} AND NOT {blindness_lost(seat, who)}"
    return f"({seat}.state = 'done' OR ({seat}.state = 'open' AND {leased}))"


def carried(seat: str) -> str:
    """Waits for its holder in a part of a round that the upgrade split. No other seat is older than its round."""
    return f"""({seat}.state = 'taken_over' AND {seat}.stage <> 'done'
      AND {seat}.claimed_at < (SELECT part.opened_at FROM review_round part WHERE part.id = {seat}.round_id))"""


def seats_without(condition: str) -> str:
    """How many of the round's seats have no assignment `a`, of a member `holder`, that meets the condition."""
    return f"""(%(seats)s - (
        SELECT COUNT(*) FROM review_assignment a JOIN accounts_member holder ON holder.id = a.member_id
        WHERE a.round_id = ri.round_id AND a.role = %(role)s AND {condition}))"""


FREE_SEATS = seats_without(keeps_seat("a", "holder"))


def _only_adjudicator(who: str) -> str:
    """If they reviewed the round, no active member could adjudicate it."""
    return f"""(%(role)s = 'reviewer' AND {who}.is_adjudicator AND NOT EXISTS (
        SELECT 1 FROM accounts_member peer
        WHERE peer.project_id = %(project)s AND peer.is_adjudicator AND peer.id <> {who}.id AND NOT peer.paused
          AND peer.active_at > %(active_after)s AND {_eligible("peer")}))"""


def kept_to_adjudicate(who: str) -> str:
    """The only possible adjudicator is passed over while active reviewers, exposed or not, can fill the free seats."""
    # Counting stops at two, which is all the seats that a round has.
    return f"""({_only_adjudicator(who)} AND {FREE_SEATS} <= (SELECT COUNT(*) FROM (
        SELECT 1 FROM accounts_member spare
        WHERE {active("spare")} AND spare.id <> {who}.id AND {_eligible("spare")} LIMIT 2) spares))"""


# The only possible adjudicator doesn't count. Otherwise they and the exposed would each wait for the other.
TOO_FEW_UNEXPOSED = f"""{FREE_SEATS} > (SELECT COUNT(*) FROM accounts_member other
    WHERE {active("other")} AND {first_choice("other")} AND NOT {_only_adjudicator("other")})"""
