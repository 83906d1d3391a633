"""The tools that change the lab or spend episodes. Their docstrings are what the agent reads."""

import math
import time
from collections.abc import Callable
from typing import Any

from filmroom.agent.results import picked, verdict_of
from filmroom.lab import Lab
from filmroom.loop.hosting import CreditsError
from filmroom.loop.hypothesis import Hypothesis
from filmroom.loop.progress import Listener, StepProgress, Waiting
from filmroom.wire.jobs import KnobValue


class _PausedError(Exception):
    """A call has run out of time. Its work is saved, and the next call resumes it."""


def _for_a_while(seconds: float, run: Callable[[Listener], Any]) -> Any:
    """Pauses the work after that many seconds, since MCP clients give up on a slow call."""
    deadline, steps = time.monotonic() + seconds, set[object]()

    def listen(event: object) -> None:
        match event:
            case Waiting():
                steps.add(object())  # time has passed, whether or not an episode has ended
            case StepProgress(step, done, total) if 0 < done < total:
                steps.add((step, done))
            case _:
                return
        if time.monotonic() > deadline and len(steps) > 1:  # each call makes progress
            raise _PausedError(f"{event.step}, {event.done} of {event.total}")

    try:
        return run(listen)
    except _PausedError as paused:
        return {"paused": str(paused), "next": "Call this again with the same arguments."}
    except CreditsError as paused:
        return {"stopped": paused.reason, "resume_at": paused.resume_at}


def import_episodes(lab: Lab, sources: list[str]) -> Any:
    """Brings in evidence folders, bundles, replays, seat tables, or xreq_ and ereq_ ids."""
    in_lab = (lab.root / each if (lab.root / each).exists() else each for each in sources)
    return lab.import_episodes(*in_lab)


def add_policy(
    lab: Lab, source: str, name: str | None = None, knobs: dict[str, KnobValue] | None = None
) -> Any:
    """Makes an immutable version from a file, or from a version with some knobs set."""
    return {"policy": lab.add_policy(source, name=name, knobs=knobs).label}


def check_policy(lab: Lab, policy: str = "champion") -> Any:
    """Plays one game twice on this machine, and says what is wrong with a version or a file."""
    return lab.check_policy(policy)


def export_policy(lab: Lab, out: str, policy: str = "champion") -> Any:
    """Writes a built-in policy as a league player, into a new folder. It uploads nothing."""
    return {"folder": str(lab.export_policy(policy, lab.root / out))}


def run_eval(
    lab: Lab,
    policies: list[str],
    episodes: int,
    seed: int | None = None,
    trace: float | None = None,
    seconds: float = 50,
) -> Any:
    """Plays matched episodes for each policy, to study. `trace` is the share with an artifact.

    In a hosted lab, it pauses after about that many seconds.
    """

    def run(listener: Listener) -> Any:
        done = lab.run_eval(*policies, episodes=episodes, seed=seed, trace=trace, listener=listener)
        results = picked(done.results, "policy role seats win_rate low high")
        return {"episodes": done.episodes, "results": results, "warnings": done.warnings}

    return _for_a_while(seconds if lab.server_url else math.inf, run)


def diagnose(
    lab: Lab, policy: str = "champion", role: str | None = None, episodes: int = 1000
) -> Any:
    """Measures, by experiment, what the field's best play, chat or votes would gain it.

    It cannot pause, so give a league player, which takes seconds a game, the command instead.
    """
    return lab.diagnose(policy, role=role, episodes=episodes)


def what_if(
    lab: Lab, episode: str, seat: int, tick: int | None = None, actions: list[str] | None = None
) -> Any:
    """A seat's win chance from a tick, as played and with actions such as "vote 3" or "hold".

    With no tick, it ranks all the seat's decisions by what they cost.
    """
    return lab.what_if(episode, seat=seat, tick=tick, actions=actions or ())


def rehearse(lab: Lab, policy: str, against: str = "champion", episodes: int = 100) -> Any:
    """Lists where a changed policy would first act otherwise in recorded games, before a test."""
    return lab.rehearse(policy, against=against, episodes=episodes)


def register_hypothesis(
    lab: Lab, name: str, hypothesis: Hypothesis | None = None, amend: str | None = None
) -> Any:
    """Freezes a claim before it is tested: this one, or else the file hypotheses/NAME.toml.

    It needs pattern, mechanism, change.variants and prediction.null. A code edit should name
    data.activation, an event that only the new code logs.
    """
    if hypothesis:
        lab.new_hypothesis(name, hypothesis.model_dump(), replace=True)
    registered = lab.register(name, amend=amend)
    return picked([registered], "name baseline changes claim expected_episodes warnings")[0]


def test_hypothesis(lab: Lab, name: str, seconds: float = 50) -> Any:
    """Runs the smoke run and then the registered test, pausing after about that many seconds."""

    def run(listener: Listener) -> Any:
        outcome = lab.test(name, listener=listener)
        findings = [verdict_of(finding) for finding in outcome.findings]
        return {"winner": outcome.winner, "episodes": outcome.episodes, "findings": findings}

    return _for_a_while(seconds, run)


def promote(lab: Lab, hypothesis: str | None = None) -> Any:
    """Makes a test's winner the champion. This needs a signal and every guardrail passed."""
    return picked([lab.promote(hypothesis)], "champion previous")[0]


def rollback(lab: Lab, reason: str) -> Any:
    """Undoes the latest promotion."""
    return picked([lab.rollback(reason)], "champion previous")[0]


def optimize(
    lab: Lab,
    iterations: int | None = None,
    budget: int | None = None,
    seed: int | None = None,
    proposer: str | None = None,
    seconds: float = 50,
    credits: float | None = None,
) -> Any:
    """Runs the whole loop, pausing after about that many seconds. Limits cover the campaign.

    `budget` is in episodes. `credits` caps what a hosted campaign costs.
    """

    def run(listener: Listener) -> Any:
        done = lab.optimize(
            iterations=iterations,
            budget=budget,
            seed=seed,
            proposer=proposer,
            credits=credits,
            listener=listener,
        )
        turns = picked(
            done.iterations, "hypothesis change metric unit role verdict estimate low high promoted"
        )
        [campaign] = picked(
            [done], "start champion episodes stopped report submit warnings credits resume_at"
        )
        hosted = {"confirmation": done.confirmation} if done.confirmation else {}
        return campaign | {"iterations": turns} | hosted

    return _for_a_while(seconds, run)


def confirm(lab: Lab, credits: float | None = None, seconds: float = 50) -> Any:
    """Tests the local champion on the hosted platform, in a lab with a [confirm] table.

    It spends credits, up to `credits` for the campaign, and pauses after about that many seconds.
    """
    return _for_a_while(seconds, lambda listener: lab.confirm(credits=credits, listener=listener))


def report(lab: Lab, policy: str | None = None) -> Any:
    """Writes the HTML report on a policy, by default the champion, and FINDINGS.md."""
    return {"report": lab.report(policy=policy)}


TOOLS = (
    import_episodes,
    add_policy,
    check_policy,
    export_policy,
    run_eval,
    diagnose,
    what_if,
    rehearse,
    register_hypothesis,
    test_hypothesis,
    promote,
    rollback,
    optimize,
    confirm,
    report,
)
