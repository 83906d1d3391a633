"""The local signals that were sent for confirmation, and the one that is still waiting."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from filmroom._util.files import read_json, write_atomically
from filmroom.loop.record.entries import Promotion
from filmroom.loop.record.folder import Record, RegisteredTest
from filmroom.wire.documents import Document


@dataclass(frozen=True)
class Effect:
    """Candidate minus baseline, with its interval.

    Attributes:
        forecast: The estimate, shrunk against the winner's curse.
    """

    estimate: float
    low: float
    high: float
    forecast: float


class Signal(Document):
    """What a hosted test is to confirm. It is written down before that test is registered.

    Attributes:
        campaign: The local campaign that was under way.
        candidate: The local champion.
        baseline: The local name of the hosted champion.
        tests: The local tests that promoted the candidate, the oldest first.
        unit: Of the metric that the hosted test measures.
        effect: What those predict. None if they had another metric or began from another baseline.
    """

    platform: str
    league: str
    campaign: int
    candidate: str
    baseline: str
    tests: list[int]
    unit: str
    effect: Effect | None


@dataclass(frozen=True)
class ConfirmationRecord:
    """A lab's two records, and the signals that join them. It contacts no platform."""

    local: Record
    hosted: Record

    def add(self, number: int, signal: Signal) -> None:
        """Notes the signal for the hosted test that is about to get this number."""
        write_atomically(self._path(number), signal.model_dump_json(indent=1) + "\n")

    def _path(self, number: int) -> Path:
        return self.hosted.folder / "signals" / f"{number:03}.json"

    def sent(self) -> list[tuple[Signal, RegisteredTest]]:
        """Every hosted test with its signal, the oldest first."""
        paths = ((self._path(test.registration.number), test) for test in self.hosted.tests())
        return [(Signal.checked(read_json(path), path), test) for path, test in paths]

    def local_label(self, uploaded: str) -> str | None:
        """The local label of a version that has been in a hosted test."""
        names = {}
        for signal, test in self.sent():
            names[test.registration.baseline] = signal.baseline
            names[test.registration.candidates[0].policy or ""] = signal.candidate
        return names.get(uploaded)

    def hosted_champion(self) -> tuple[str, str] | None:
        """The hosted champion's local label and its hosted one. None before the first test."""
        campaigns = self.hosted.campaigns()
        uploaded = self.hosted.champion(campaigns[-1]) if campaigns else ""
        return (label, uploaded) if (label := self.local_label(uploaded)) else None

    def promotions(self) -> list[Promotion]:
        """The local promotions that lead to the local champion, through all campaigns."""
        campaigns = self.local.campaigns()
        if not campaigns:
            return []
        found, wanted = list[Promotion](), self.local.champion(campaigns[-1])
        for link in reversed([link for each in campaigns for link in self.local.standing(each)]):
            if link.champion == wanted:
                found.insert(0, link)
                wanted = link.previous
        return found

    def unconfirmed(self) -> list[Promotion]:
        """Those of `promotions` that came after the hosted champion."""
        links, champion = self.promotions(), self.hosted_champion()
        labels = [link.champion for link in links]
        if champion and champion[0] in labels:
            links = links[len(labels) - labels[::-1].index(champion[0]) :]
        # Changes that undo each other leave nothing to test.
        return [] if links and links[-1].champion == links[0].previous else links

    def under_way(self) -> tuple[Signal, RegisteredTest] | None:
        """The latest hosted test, if it is not over and its signal has not been rolled back."""
        if not (sent := self.sent()):
            return None
        signal, test = sent[-1]
        campaign, outcome = self.hosted.campaigns()[-1], test.outcome
        registration = test.registration
        is_current = (
            registration.campaign == campaign.number
            and registration.baseline == self.hosted.champion(campaign)
            and signal.tests[-1] in {link.test for link in self.promotions()}
        )
        if any(link.test == registration.number for link in self.hosted.chain()) or not is_current:
            return None
        return sent[-1] if outcome is None or outcome.wants_more or outcome.winner else None

    def waiting(self) -> Sequence[Promotion]:
        """`unconfirmed`, if the last of them has not been sent, nor any later signal."""
        links, campaigns = self.unconfirmed(), self.hosted.campaigns()
        latest = max(
            (
                signal.tests[-1]
                for signal, test in self.sent()
                if test.registration.campaign == campaigns[-1].number
                or (test.outcome and not test.outcome.wants_more)
            ),
            default=0,
        )
        return links if links and links[-1].test > latest else []
