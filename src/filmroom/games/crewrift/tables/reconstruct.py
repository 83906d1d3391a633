"""Combining a replay, a results file and artifacts into one `Reconstruction` of an episode."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from filmroom.errors import InputError
from filmroom.games.crewrift.config import GameConfig
from filmroom.games.crewrift.kernel.state import (
    IMPOSTER,
    PHASE_NAMES,
    PLAYING,
    ROLE_NAMES,
    EventKind,
)
from filmroom.games.crewrift.replays.container import is_replay
from filmroom.games.crewrift.replays.format import decode
from filmroom.games.crewrift.replays.history import History, history_of, verify_with_history
from filmroom.games.crewrift.replays.timeline import Timeline
from filmroom.games.crewrift.replays.verification import Verification, verify
from filmroom.games.crewrift.results import results_of
from filmroom.games.crewrift.roles import OTHER_GAME
from filmroom.games.crewrift.tables import outcome
from filmroom.games.crewrift.tables.beliefs import belief_tables
from filmroom.games.crewrift.tables.expanded import expanded_tables
from filmroom.games.crewrift.tables.truth import truth_tables
from filmroom.plugin.generic.outcome import SeatColumns
from filmroom.plugin.options import GameOptions
from filmroom.plugin.protocol import EpisodeEvidence, Reconstruction


def reconstruct(evidence: EpisodeEvidence, options: GameOptions) -> Reconstruction:
    """Returns an episode's rows. A verified replay takes precedence over the results file."""
    has_replay = evidence.replay and is_replay(evidence.replay[:4096])
    if evidence.results and not (has_replay or outcome.are_crewrift_results(evidence.results)):
        raise InputError(f"Its results are not Crewrift's: they name no roles. {OTHER_GAME}")
    account = Reconstruction({}, outcome.seats_of(evidence.results) if evidence.results else [])
    config: GameConfig | None
    phases, began = [], None
    verified, history = _verified(evidence, account)
    if verified is None:
        config = _given_config(evidence.config)
    else:
        history = history or history_of(verified)
        timeline = Timeline(history.events, verified.setup)
        account.tables = truth_tables(verified, history, timeline)
        _apply_replay(account, verified, timeline)
        config = verified.setup.config
        phases = [(tick, PHASE_NAMES[phase]) for tick, phase in timeline.phases]
        if any(phase == PLAYING for _, phase in timeline.phases):
            began = True
        elif verified.status == "verified":
            began = False
    known = verified and verified.status in ("verified", "truncated")
    if evidence.replay and options.process.expander and not known:
        try:
            account.tables, phases = expanded_tables(options, evidence.replay)
            account.episode["replay_status"] = "expanded"
        except InputError as error:
            account.warnings.append(str(error))

    if evidence.results or (verified and verified.status == "verified"):
        expected = _imposters_expected(config, account.seats, verified)
        account.episode |= outcome.judge(account.seats, expected, began)
        if (
            account.episode["invalid_reason"] == "no_winner"
            and verified
            and verified.outcome == "draw"
        ):
            account.episode["invalid_reason"] = "draw"
        account.episode["scoring"] = outcome.scoring_regime(account.seats)
    else:
        account.episode |= {
            "began": began,
            "invalid_reason": "partial_replay" if verified else "no_results",
        }
    if config:
        account.episode |= config.conditions()
        account.episode["seed"] = config.seed if config.seed >= 0 else None
    speed = config.speed if config else 1
    account.tables |= belief_tables(evidence, phases, speed, account.warnings)
    return account


def _given_config(keys: Mapping[str, Any] | None) -> GameConfig | None:
    """The config beside the evidence. Rows give it without tokens, so its roster is not checked."""
    if keys:
        with suppress(InputError):
            config = GameConfig.parse({**keys, "closedRoster": False})
            return config.model_copy(update={"closed_roster": keys.get("closedRoster") is True})
    return None


def _verified(
    evidence: EpisodeEvidence, account: Reconstruction
) -> tuple[Verification | None, History | None]:
    """Returns the verified replay if there is one, and its history if that came with it."""
    if evidence.replay is None:
        return None, None
    try:
        replay = decode(evidence.replay)
        return verify_with_history(replay) or (verify(replay), None)
    except InputError as error:
        if not evidence.results:
            raise
        account.episode["replay_status"] = "unreadable"
        account.warnings.append(f"Only the results were imported. {error}")
        return None, None


def _imposters_expected(
    config: GameConfig | None, seats: list[SeatColumns], verified: Verification | None
) -> int | None:
    if verified and verified.status == "verified":
        return sum(seat["role"] == "imposter" for seat in seats)  # as the rules assigned
    return config.imposters_among(len(seats)) if config else None


def _apply_replay(account: Reconstruction, verified: Verification, timeline: Timeline) -> None:
    setup, whole = verified.setup, verified.status == "verified"
    account.episode |= {
        "replay_status": verified.status,
        "diverged_at": verified.diverged_at,
        "ticks": verified.last_tick,
        "play_ticks": int(verified.final[0]["play_ticks"]),
        "map": setup.map.name,
        "rules": setup.era.name,
        "end_reason": _end_reason(verified, timeline) if whole else None,
    }
    # The state before the last leaves, which can erase the winner from the game's own file.
    true_seats = outcome.seats_of(results_of(verified.final[0], setup))
    reported = _in_slot_order(account.seats, true_seats)
    if whole:
        account.seats = true_seats
        _keep_reported_scores(account, reported, verified)
    else:
        account.warnings.append(f"The replay is partial: {verified.report().detail}.")
        assigned = {e.slot: ROLE_NAMES[e.value] for e in timeline.of_kind(EventKind.ROLE_DEALT)}
        known = [{"name": s["name"], "role": assigned.get(n)} for n, s in enumerate(true_seats)]
        account.seats = reported or known

    fates = {}
    for event in timeline.of_kind(EventKind.KILL, EventKind.EJECTION, EventKind.LEAVE):
        if event.kind == EventKind.KILL:
            fates[event.target] = "killed"
        elif event.kind == EventKind.EJECTION:
            fates[event.slot] = "ejected"
        elif PHASE_NAMES[timeline.phase(event.tick - 1)] not in ("Lobby", "GameOver"):
            fates.setdefault(event.slot, "left")
    played = {event.slot for event in timeline.of_kind(EventKind.ROLE_DEALT)}
    for slot, (seat, colour) in enumerate(zip(account.seats, setup.colours, strict=False)):
        seat["color"] = colour.name
        seat["fate"] = fates.get(slot, "survived" if whole and slot in played else None)
        if played and slot not in played and whole:
            seat["role"] = None  # the results show a configured role even for an empty seat


def _in_slot_order(reported: list[SeatColumns], true_seats: list[SeatColumns]) -> list[SeatColumns]:
    by_name = {seat["name"]: seat for seat in reported}
    if len(by_name) == len(reported) and set(by_name) == {seat["name"] for seat in true_seats}:
        return [by_name[seat["name"]] for seat in true_seats]
    return reported


def _keep_reported_scores(
    account: Reconstruction, reported: list[SeatColumns], verified: Verification
) -> None:
    """Takes the scores from a results file that matches the replay, as scoring has changed."""

    def agrees(seats: list[SeatColumns]) -> bool:
        keys = ("role", "win", "tasks", "kills")
        pairs = zip(reported, seats, strict=False)
        same = all(one[key] in (None, other[key]) for one, other in pairs for key in keys)
        return same and len(reported) == len(seats)

    if not reported or reported == account.seats:
        return
    as_written = outcome.seats_of(verified.results() or {})
    wiped = as_written != account.seats
    if wiped and agrees(as_written):
        return
    if agrees(account.seats):
        for seat, given in zip(account.seats, reported, strict=True):
            seat["score"] = given["score"]
    else:
        account.episode["results_disputed"] = True
        account.warnings.append("results.json disagrees with the verified replay, which was used.")


def _end_reason(verified: Verification, timeline: Timeline) -> str:
    game = verified.final[0]
    if game["accounts"]["connect_timeout"].any():
        return "connect_timeout"
    if timeline.of_kind(EventKind.TIMED_OUT):
        return "disconnect_timeout"
    if game["winner"] == IMPOSTER:
        return "parity"
    end = timeline.phases[-1][0]
    assigned = timeline.of_kind(EventKind.ROLE_DEALT)
    present = {e.slot: e.value for e in assigned if timeline.occupant(e.slot, end)}
    imposters = {slot for slot, role in present.items() if role == IMPOSTER}
    if imposters and imposters <= {event.slot for event in timeline.of_kind(EventKind.EJECTION)}:
        return "ejections"
    done = sum(event.slot in present for event in timeline.of_kind(EventKind.TASK_COMPLETED))
    needed = (len(present) - len(imposters)) * verified.setup.config.tasks_per_player
    return "tasks" if done >= needed else "time_limit"
