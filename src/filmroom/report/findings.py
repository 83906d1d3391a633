"""FINDINGS.md: the chain of champions, and every hypothesis with its result."""

import re
from collections.abc import Iterator

from filmroom.loop.confirm.summary import Confirmation
from filmroom.loop.record.entries import Campaign
from filmroom.loop.record.folder import Record, RegisteredTest
from filmroom.report import confirmation, wording


def findings_text(record: Record, hosted: tuple[Confirmation, Record] | None = None) -> str:
    """Returns the text of FINDINGS.md. `hosted` is as in `report_html`."""
    lines = [
        "# Findings",
        "",
        "Generated from `record/`; edits here are lost.",
        "",
        wording.SCREEN_NOTICE,
    ]
    campaigns = record.campaigns()
    if hosted:
        lines += _confirmation(hosted[0], record.champion(campaigns[-1]) if campaigns else None)
        for campaign in reversed(hosted[1].campaigns()):
            lines += _campaign(hosted[1], campaign, "Hosted campaign")
    for campaign in reversed(campaigns):
        lines += _campaign(record, campaign, "Local campaign" if hosted else "Campaign")
    return "\n".join(lines) + "\n"


def _confirmation(found: Confirmation, local_champion: str | None) -> Iterator[str]:
    yield from ("", f"## Confirmation on {_text(found.platform)}", "")
    yield _text(" ".join(confirmation.standing(found, local_champion)))
    if found.tests:
        yield ""
        yield from (f"- {_text(confirmation.test_line(test))}" for test in found.tests)
        sentences = [*map(confirmation.agreement, found.agreement), confirmation.WINNERS_CURSE]
        yield from ("", _text(" ".join(sentences)))


def _text(words: str) -> str:
    """Escapes a user's text as one line of Markdown."""
    return re.sub(r"([\\`*<>|#&]|\](?=[(\[:])|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(words.split()))


def _campaign(record: Record, campaign: Campaign, title: str) -> Iterator[str]:
    tests = record.tests(campaign)
    yield from ("", f"## {title} {campaign.number}: {_text(campaign.goal.sentence)}", "")
    champion = record.champion(campaign)
    yield f"The champion is **{champion}**, after {record.spent(campaign)} episodes."
    yield from ("", "### Version chain", "", f"1. {campaign.start}, the starting policy")
    for step, link in enumerate(record.chain(campaign), 2):
        how = (
            "promoted by"
            if link.action == "promote"
            else f"restored by rolling back {link.previous}:"
        )
        yield f"{step}. {link.champion}, {how} {_text(link.reason)} ({link.at[:10]})"
    if tests:
        yield from (
            "",
            "### Results",
            "",
            "| Test | Candidate | Change | Result |",
            "|---|---|---|---|",
        )
    for test in tests:
        registration, outcome = test.registration, test.outcome
        results = {f.candidate: wording.headline(f) for f in outcome.findings} if outcome else {}
        for candidate, change in registration.changes.items():
            result = results.get(candidate, "not tested yet")
            yield f"| {' | '.join(map(_text, (registration.name, candidate, change, result)))} |"
    for test in tests:
        yield from _test(test)
    if failed_proposals := record.failed_proposals(campaign):
        yield from ("", "### Proposals that could not be registered", "")
        yield from (
            f"- Turn {s.turn}, {_text(s.proposer)}: {_text(s.reason)}" for s in failed_proposals
        )


def _test(test: RegisteredTest) -> Iterator[str]:
    registration, outcome = test.registration, test.outcome
    hypothesis = test.latest("hypothesis", registration.hypothesis)
    yield from ("", f"### Test {registration.number}: {_text(registration.name)}", "")
    parts = {
        "Pattern": hypothesis.pattern,
        "Mechanism": hypothesis.mechanism,
        "Change": hypothesis.change.summary or "; ".join(registration.changes.values()),
        "Null": hypothesis.prediction.null,
        "Data": (
            f"{test.episodes} fresh episodes against {registration.baseline}, registered "
            f"{registration.registered_at} as {test.digest[:12]}."
        ),
    }
    yield from (f"- **{part}:** {_text(words)}" for part, words in parts.items())
    yield from (f"- **Warning:** {_text(warning)}" for warning in registration.warnings)
    for amendment in test.amendments:
        replaced = f" Replaced by test {amendment.successor}." if amendment.successor else ""
        parts_changed = _text(", ".join(amendment.changed) or "nothing")
        yield f"- **Amended {amendment.at}** ({parts_changed}): {_text(amendment.reason)}{replaced}"
    for finding in outcome.findings if outcome else ():
        yield from (
            "",
            f"**{_text(wording.headline(finding))}.**",
            _text(" ".join(wording.explanation(finding))),
            "",
        )
        for guard in finding.decision.guardrails:
            figures = _text(wording.guardrail(guard, finding))
            yield f"- Guardrail {_text(guard.name)}: {guard.state}, {figures}"
        for check in finding.checks:
            if check.passed is False or check.name in ("behaviour_explains", "smoke"):
                state = wording.check_state(check.passed)
                yield f"- Check {check.name}: {state}. {_text(check.detail)}"
