"""The tools that study a lab. Their docstrings are what the agent reads."""

from typing import Any

from mcp.server.mcpserver import Image

from filmroom.agent.results import MOST_ITEMS, picked, verdict_of
from filmroom.lab import Lab
from filmroom.report import wording
from filmroom.warehouse.results import plain_rows


def status(lab: Lab) -> Any:
    """The goal, the champion with its knobs, and every hypothesis with its result.

    A champion `NAME:v0` is a file that has not been made a version yet.
    """
    champion, tests = lab.policy("champion", add=False), lab.hypotheses()
    return {
        "goal": lab.goal().model_dump(exclude_defaults=True),
        "platform": lab.server_url or "local",
        "champion": champion.label,
        "knobs": {
            name: f"{champion.build.knobs[name]} ({spec.range}). {spec.about}"
            for name, spec in lab.knobs("champion").items()
        },
        "hypotheses": [
            f"{test.registration.name}: "
            + (wording.headline(test.outcome.lead) if test.outcome else "not tested yet")
            for test in reversed(tests)
        ],
        **({"confirmation": found} if (found := lab.confirmation()) else {}),
    }


def survey(lab: Lab, policy: str | None = None, metrics: list[str] | None = None) -> Any:
    """Win rates per policy and role with 95% intervals, the field's, and any named metrics."""
    found = lab.survey(policies=[policy] if policy else (), metrics=metrics or ())
    group = " group" if len(found.groups) > 1 else ""
    keys = f"policy role seats win_rate low high{group}"
    return {
        "episodes": found.episodes,
        "rows": picked(found.rows, keys),
        "field": picked(found.field, keys),
        "metrics": picked(found.metrics, f"metric policy role value low high{group}"),
        "warnings": [*found.suspects, *found.warnings],
    }


def metrics(lab: Lab, name: str | None = None) -> Any:
    """The names of all metrics by role, or the definition of one."""
    known = lab.metrics()
    if found := [metric for metric in known if metric.name == name]:
        return picked(found, "name about role numerator denominator unit higher_is_better")[0]
    roles = dict.fromkeys(metric.role for metric in known)
    return {role or "any": {m.name: m.unit for m in known if m.role == role} for role in roles}


def sql(lab: Lab, query: str) -> Any:
    """One read-only DuckDB query; at most 40 rows come back. Try SHOW TABLES or DESCRIBE events."""
    found = lab.sql(query)
    columns, rows = plain_rows(found.slice(0, MOST_ITEMS))
    return {"columns": columns, "rows": list(rows), "total_rows": found.num_rows}


def patterns(
    lab: Lab,
    policy: str = "champion",
    against: list[str] | None = None,
    role: str | None = None,
    limit: int = 8,
) -> Any:
    """Why a policy loses: ranked gaps against `leaders`, its own `wins`, or named policies."""
    found = lab.patterns(policy, against=against or (), role=role)
    keys = "rank metric role contrast estimate low high view follows_outcome suggestion"
    keys += " group" if len(found.groups) > 1 else ""
    shown = found.patterns[:limit]
    return {
        "policy": found.policy,
        "episodes": found.episodes,
        "patterns": [
            entry | {"example": picked(pattern.examples[:1], "episode_id tick slot")}
            for entry, pattern in zip(picked(shown, keys), shown, strict=True)
        ],
        "found": len(found.patterns),
        "warnings": found.warnings,
    }


def moments(
    lab: Lab, metric: str, policy: str = "champion", role: str | None = None, limit: int = 8
) -> Any:
    """The cases behind a metric, worst first, and its spread. A vote has what the seat believed."""
    found = lab.moments(metric, policy=policy, role=role, limit=limit)
    return {
        "cases": found.total,
        "each_case_is": "a seat's whole game" if found.per == "seat" else "one occurrence",
        "spread": [
            f"{s.policy} as {s.role or 'any'}: {s.sentence(found.unit)}" for s in found.spreads
        ],
        "moments": picked(found.moments, "episode_id slot tick value what"),
        "warnings": found.warnings,
    }


def turning_points(
    lab: Lab, policy: str = "champion", role: str | None = None, limit: int = 5
) -> Any:
    """The moments that cost a policy most. Draw one with `plot`: paths, its episode and tick."""
    found = lab.turning_points(policy, role=role, limit=limit)
    return {
        "note": found.note,
        "habits": picked(found.habits[:limit], "role part moments cost_per_game low high"),
        "moments": picked(found.moments, "episode_id tick slot role what before after"),
    }


def audit(lab: Lab, policy: str | None = None, episode: str | None = None) -> Any:
    """Where what a policy believed, by its own trace, differs from the replay."""
    found = lab.audit(policies=[policy] if policy else (), episode=episode)
    return picked(found.findings, "kind policy detail")


def sequence(lab: Lab, query: str = "", policy: str | None = None, limit: int = 5) -> Any:
    """Finds behaviour in order: "A follows B, B dies within 144 ticks". No query lists phrases."""
    if not query:
        return ", ".join(phrase.words for phrase in lab.sequence_phrases())
    return lab.sequence(query, policy=policy, limit=limit)


def plot(
    lab: Lab,
    name: str = "",
    policy: str | None = None,
    episode: str | None = None,
    tick: int | None = None,
    slot: int | None = None,
    role: str | None = None,
) -> Any:
    """A picture over the map, with a caption on how to read it. No name lists the pictures."""
    if not name:
        return {kind: picture.about for kind, picture in lab.pictures().items()}
    picture = lab.plot(name, policy=policy, episode=episode, tick=tick, slot=slot, role=role)
    return Image(data=picture.png, format="png"), picture.caption


def compare(
    lab: Lab, baseline: str, candidate: str, metric: str = "win_rate", role: str | None = None
) -> Any:
    """Candidate minus baseline over the episodes at hand. Exploratory: it cannot promote."""
    return verdict_of(lab.compare(baseline, candidate, metric=metric, role=role))


def plan_eval(
    lab: Lab, episodes: int | None = None, metric: str | None = None, effect: float | None = None
) -> Any:
    """What a test with that many episodes per arm can detect. Check before running one."""
    return lab.plan_eval(episodes=episodes, metric=metric, effect=effect)


def policies(lab: Lab) -> Any:
    """The newest version of each policy, and its owner."""
    return picked({policy.name: policy for policy in lab.policies()}.values(), "label owner")


TOOLS = (
    status,
    survey,
    metrics,
    sql,
    moments,
    turning_points,
    audit,
    sequence,
    plot,
    compare,
    policies,
)
# One keeps its list to draft from, and the other may make a version of an edited policy.
WRITING_TOOLS = (patterns, plan_eval)
