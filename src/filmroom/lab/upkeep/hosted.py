"""`doctor --hosted`: checks all that a hosted campaign needs. It creates and uploads nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from filmroom.errors import FilmroomError
from filmroom.lab.hosted_parts import HostedParts
from filmroom.lab.parts import LabParts
from filmroom.lab.upkeep.findings import Diagnosis, examined
from filmroom.lab.upkeep.publishing import examine_publishing
from filmroom.loop.credit_forecast import as_credits, as_time
from filmroom.loop.hosting import INCLUDE_THEM
from filmroom.loop.lineups import refused_in
from filmroom.platform.remote.credentials import sign_in_advice


def examine_hosted(parts: LabParts) -> Iterator[Diagnosis]:
    """Yields a finding for each part. One that rests on a part with a problem is not checked."""
    if parts.hosted is None:
        advice = (
            "Add a [confirm] table with a `platform`, or make a lab with `filmroom init --hosted`."
        )
        yield Diagnosis("platform", "problem", f"This lab plays on this machine. {advice}")
        return
    checks, failed = _Checks(parts, parts.hosted), dict[str, str]()
    for part, needs, check in (
        ("token", "", checks.token),
        ("league", "token", checks.league),
        ("division", "league", checks.division),
        ("field", "division", checks.field),
        ("name", "token", checks.name),
        ("credits", "token", checks.credits),
    ):
        if cause := failed.get(needs):
            failed[part] = cause
            yield Diagnosis(part, "problem", f"Not checked. Fix the {cause} first.")
            continue
        for found in examined(part, check):
            failed |= {part: part} if found.state == "problem" else {}
            yield found
    yield from examine_publishing(parts, parts.hosted, is_reachable="division" not in failed)


@dataclass
class _Checks:
    """Each returns what it saw, or raises an error that says what to fix."""

    parts: LabParts
    hosted: HostedParts

    def token(self) -> str:
        platform = self.hosted.registry.platform
        me, login = platform.whoami(), platform.login
        if me.subject_type == "anonymous":
            advice = sign_in_advice(platform.address)
            raise FilmroomError(f"{platform.address} does not know the saved token. {advice}")
        signed_in = f"Signed in to {platform.address} as {me.name or me.user_email}"
        if login.expires_at:
            return f"{signed_in}, with the player {login.player} until {as_time(login.expires_at)}."
        return f"{signed_in}."

    def league(self) -> str:
        leagues = self.hosted.registry.platform.leagues
        league = leagues.league(self.parts.game.name, self.parts.settings.hosted.league)
        return f"{league.name} ({league.id})."

    def division(self) -> str:
        division, variant = self.hosted.registry.division, self.hosted.league.variant
        plays = f"which plays {variant}" if variant else "whose variant the server does not tell"
        return f"{division.name} ({division.id}), {plays}."

    def field(self) -> str:
        context, league = self.parts.context, self.hosted.league
        _, design = context.goal_and_design()
        if context.record.campaigns():
            design = context.next_campaign(new=False, seed=None).design
            self.hosted.ledger.require_same_player()
        if refused := refused_in(design, context.policies, league):
            raise FilmroomError(
                f"The campaign's batches may not seat {', '.join(refused)}. To go on without, "
                f"run `filmroom optimize --new-campaign`. {INCLUDE_THEM}"
            )
        labels = sorted({label for each in design.lineups.values() for label in each.opponents})
        said = [f"{', '.join(labels)}.", *design.notes]
        if not all(map(design.has_enough_opponents, design.cells)) and len(design.roles) > 2:
            said.append("That is too few to fill a game, so some will hold several seats.")
        unknown = (league.allows(context.policies.find(label)) is None for label in labels)
        if self.parts.settings.hosted.private and any(unknown):
            said.append(
                "The server does not tell which of them refuse private batches. A new campaign "
                "leaves out any that it is refused for."
            )
        return " ".join(said)

    def name(self) -> str:
        registry = self.hosted.registry
        if (written := self.parts.context.written_policy()) is None:
            return f"The goal's policy is {self.parts.context.policy('champion').label}."
        name = registry.upload_name(written[0])
        if mine := registry.platform.leagues.version(name, mine=True):
            return f"Uploads are new versions of your {name}, which is at v{mine.version}."
        if registry.platform.leagues.version(name, mine=False):
            raise FilmroomError(f"{name} is someone else's. Set hosted.name to another name.")
        return f"Uploads will be called {name}. To choose a name, set hosted.name."

    def credits(self) -> str:
        campaigns, record = self.parts.record.campaigns(), self.parts.record
        spent = record.spent(campaigns[-1]) if campaigns else 0
        found = self.hosted.ledger.forecast(max(self.parts.settings.budget.episodes - spent, 0))
        if found.balance is not None and found.balance < (found.per_episode or 0):
            raise FilmroomError(
                f"You have {as_credits(found.balance)}, too few for an episode. Wait for the "
                f"next refill, at {found.next_refill_at}."
            )
        return " ".join(found.lines())
