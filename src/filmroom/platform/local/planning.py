"""Turning the body of a Coworld request for a batch into the plans of its episodes."""

from collections.abc import Callable, Sequence

from filmroom.errors import InputError
from filmroom.platform.local.game import HostedGame
from filmroom.platform.refs import DIVISION_ID, LEAGUE_ID
from filmroom.policies.version import HOUSE, PolicyVersion
from filmroom.wire.ids import derive_id
from filmroom.wire.jobs import EpisodePlan
from filmroom.wire.requests import BatchRequest, RosterEntry, Target

_SEEDS = 2**31


def requested_variant(request: BatchRequest, game: HostedGame) -> str:
    """The variant that a body asks for, once its target is known to be this game."""
    target = request.target or Target()
    named = {target.league_id, target.league_name, target.division_id, target.division_name}
    if not named <= {None, LEAGUE_ID, DIVISION_ID}:
        raise InputError(
            f"This platform has no leagues but {LEAGUE_ID}. Leave out target, or give a variant_id."
        )
    for coworld_id in (request.coworld_id, target.coworld_id):
        if coworld_id not in (None, game.coworld_id):
            raise InputError(
                f"This platform hosts only {game.name} ({game.coworld_id}). "
                "Use that coworld_id, or leave it out."
            )
    if request.variant_id and target.variant_id:
        raise InputError("Give variant_id at the top or under target, not in both places.")
    return game.variant(request.variant_id or target.variant_id)


def plan_episodes(
    request: BatchRequest, batch_id: str, find_policy: Callable[[str], PolicyVersion]
) -> list[EpisodePlan]:
    """Seats and seeds each episode as the hosted service does. All but the house are traced."""
    for key in ("state", "game_config_overlay_secret"):
        if getattr(request, key) is not None:
            raise InputError(f"This platform cannot honour {key}. Leave it out.")
    policies = []
    for entry in request.roster:
        if entry.player.policy_ref is None:
            raise InputError(
                "top_n and random draw from a league, and this platform has none. "
                "Give each seat a policy_ref."
            )
        policies.append(find_policy(entry.player.policy_ref))
    overrides = dict(request.game_config_overrides or {})
    fixed_seed = overrides.pop("seed", None)
    if fixed_seed is not None and not (type(fixed_seed) is int and 0 <= fixed_seed < _SEEDS):
        raise InputError(
            f"The seed must be a whole number from 0 to {_SEEDS - 1}, not {fixed_seed!r}."
        )
    plans = []
    for index in range(request.num_episodes):
        seated = [policies[entry] for entry in _seating(request.roster, index)]
        drawn_seed = derive_id("seed", batch_id, index).int % _SEEDS
        plans.append(
            EpisodePlan(
                roster=[policy.label for policy in seated],
                seed=drawn_seed if fixed_seed is None else fixed_seed,
                config=overrides,
                traced=[seat for seat, policy in enumerate(seated) if policy.owner != HOUSE],
            )
        )
    return plans


def _seating(roster: Sequence[RosterEntry], episode_index: int) -> list[int]:
    """For each seat, the index of the roster entry that takes it."""
    seated: dict[int, int] = {}
    for index, entry in enumerate(roster):
        if entry.slot in seated or entry.slot >= len(roster):
            raise InputError(
                f"Slot {entry.slot} is taken twice or out of range. "
                f"Give each of 0 to {len(roster) - 1} at most once, or -1 to rotate."
            )
        if entry.slot >= 0:
            seated[entry.slot] = index
    open_seats = [seat for seat in range(len(roster)) if seat not in seated]
    rotating = [index for index, entry in enumerate(roster) if entry.slot < 0]
    for place, index in enumerate(rotating):
        seated[open_seats[(place + episode_index) % len(open_seats)]] = index
    return [seated[seat] for seat in range(len(roster))]
