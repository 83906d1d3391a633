"""The lab's `record/` folder: the source of truth for every claim that it makes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from filmroom._util.files import digest_of, read_json, write_atomically
from filmroom.errors import FilmroomError, InputError, did_you_mean
from filmroom.loop.record.entries import (
    Amendment,
    Campaign,
    Ending,
    FailedProposal,
    Launch,
    Outcome,
    Promotion,
    Registration,
    Smoke,
    Study,
)
from filmroom.wire.documents import Document

_Entry = TypeVar("_Entry", bound=Document)


def _write(path: Path, content: object) -> None:
    write_atomically(path, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def _read_all(path: Path, kind: type[_Entry]) -> list[_Entry]:
    return [kind.checked(entry, path) for entry in read_json(path)] if path.exists() else []


def _append(path: Path, entry: Document) -> None:
    _write(path, [*(read_json(path) if path.exists() else []), entry.model_dump(mode="json")])


class RegisteredTest:
    """The files of one registered test."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        frozen = read_json(folder / "registration.json")
        digest = frozen.pop("digest", None)
        self.registration = Registration.checked(frozen, folder / "registration.json")
        self.intact = digest == digest_of(frozen)
        self.digest: str = digest

    def require_intact(self) -> None:
        if not self.intact:
            raise InputError(
                f"{self._folder / 'registration.json'} was edited after it was frozen. Restore it, "
                "and use `hypothesis register --amend` for changes."
            )

    @property
    def amendments(self) -> list[Amendment]:
        return _read_all(self._folder / "amendments.json", Amendment)

    @property
    def launches(self) -> list[Launch]:
        return _read_all(self._folder / "launches.json", Launch)

    @property
    def shares(self) -> dict[int, list[float]]:
        """The cells' shares from each launch's first block on, for `Design.plans`."""
        return {launch.start: launch.shares for launch in self.launches if launch.shares}

    @property
    def smoke(self) -> Smoke | None:
        path = self._folder / "smoke.json"
        return Smoke.checked(read_json(path), path) if path.exists() else None

    @property
    def outcome(self) -> Outcome | None:
        path = self._folder / "verdict.json"
        return Outcome.checked(read_json(path), path) if path.exists() else None

    @property
    def inputs(self) -> dict[str, Any]:
        """The arrays that the verdict was computed from."""
        if not (self._folder / "inputs.json").exists():
            raise InputError(f"{self.registration.name} has no verdict yet.")
        return dict(read_json(self._folder / "inputs.json"))

    @property
    def episodes(self) -> int:
        """Those launched so far, the smoke run's included."""
        smoke = self.smoke
        return sum(launch.episodes for launch in self.launches) + (smoke.episodes if smoke else 0)

    def latest(self, key: str, registered: Any) -> Any:
        """A setting as last amended."""
        amended = (getattr(amendment, key) for amendment in reversed(self.amendments))
        return next((value for value in amended if value is not None), registered)

    def amend(self, amendment: Amendment) -> None:
        _append(self._folder / "amendments.json", amendment)

    def add_launch(self, launch: Launch) -> None:
        _append(self._folder / "launches.json", launch)

    def save_smoke(self, smoke: Smoke) -> None:
        _write(self._folder / "smoke.json", smoke.model_dump(mode="json"))

    def settle(self, outcome: Outcome, inputs: dict[str, Any]) -> None:
        write_atomically(
            self._folder / "inputs.json", json.dumps(inputs, separators=(",", ":")) + "\n"
        )
        _write(self._folder / "verdict.json", outcome.model_dump(mode="json"))


class Record:
    """Reads and writes the record. Reading needs no lock; a writer holds `exclusive`."""

    def __init__(self, folder: Path, lock_file: Path) -> None:
        self.folder, self._lock = folder, FileLock(lock_file)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keeps a second loop, test or gate out of this lab."""
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            raise FilmroomError(
                "Another loop or test is running in this lab. Wait for it, or stop it."
            ) from None
        try:
            yield
        finally:
            self._lock.release()

    def campaigns(self) -> list[Campaign]:
        return _read_all(self.folder / "campaigns.json", Campaign)

    def add_campaign(self, campaign: Campaign) -> None:
        _append(self.folder / "campaigns.json", campaign)

    def studies(self, campaign: Campaign | None = None) -> list[Study]:
        paths = self.folder.glob("studies/*.json")
        found = sorted((Study.checked(read_json(p), p) for p in paths), key=lambda s: s.number)
        return [study for study in found if campaign is None or study.campaign == campaign.number]

    def screening_versions(self) -> set[str]:
        """The labels of versions that played only in knob screens, a few games each."""
        tested = {arm.policy for test in self.tests() for arm in test.registration.arms}
        return {label for study in self.studies() for label in study.players if label not in tested}

    def save_study(self, study: Study) -> None:
        path = self.folder / "studies" / f"{study.number:03}-{study.kind}.json"
        _write(path, study.model_dump(mode="json"))

    def failed_proposals(self, campaign: Campaign | None = None) -> list[FailedProposal]:
        found = _read_all(self.folder / "setbacks.json", FailedProposal)
        return [each for each in found if campaign is None or each.campaign == campaign.number]

    def add_failed_proposal(self, failed: FailedProposal) -> None:
        _append(self.folder / "setbacks.json", failed)

    def ending(self, campaign: Campaign) -> Ending | None:
        """How the loop's last run ended, unless the campaign has played on since."""
        path = self.folder / "ending.json"
        last = Ending.checked(read_json(path), path) if path.exists() else None
        is_current = last and (last.campaign, last.spent) == (campaign.number, self.spent(campaign))
        return last if is_current else None

    def save_ending(self, ending: Ending) -> None:
        _write(self.folder / "ending.json", ending.model_dump(mode="json"))

    def turns(self, campaign: Campaign) -> list[RegisteredTest | FailedProposal]:
        """What came of each turn of `optimize`, in order."""
        turns: list[RegisteredTest | FailedProposal] = [
            test for test in self.tests(campaign) if test.registration.proposer
        ]
        for failed in self.failed_proposals(campaign):
            turns.insert(failed.turn - 1, failed)
        return turns

    def tests(self, campaign: Campaign | None = None) -> list[RegisteredTest]:
        """Every registered test, the oldest first."""
        found = (
            RegisteredTest(path.parent) for path in self.folder.glob("tests/*/registration.json")
        )
        ordered = sorted(found, key=lambda test: test.registration.number)
        return [
            d for d in ordered if campaign is None or d.registration.campaign == campaign.number
        ]

    def test(self, name: str) -> RegisteredTest:
        """The newest test of that name."""
        tests = {test.registration.name: test for test in self.tests()}
        if name not in tests:
            hint = (
                did_you_mean(name, tests, listing=False)
                or f"Run `filmroom hypothesis register {name}`."
            )
            raise InputError(f"No hypothesis {name!r} is registered. {hint}")
        return tests[name]

    def register(self, registration: Registration) -> RegisteredTest:
        folder = self.folder / "tests" / f"{registration.number:03}-{registration.name}"
        frozen = registration.model_dump(mode="json")
        _write(folder / "registration.json", {"digest": digest_of(frozen), **frozen})
        return RegisteredTest(folder)

    def chain(self, campaign: Campaign | None = None) -> list[Promotion]:
        """Every promotion and rollback, in order."""
        found = _read_all(self.folder / "chain.json", Promotion)
        return [link for link in found if campaign is None or link.campaign == campaign.number]

    def add_link(self, link: Promotion) -> None:
        _append(self.folder / "chain.json", link)

    def standing(self, campaign: Campaign) -> list[Promotion]:
        """The promotions that have not been rolled back."""
        stack: list[Promotion] = []
        for link in self.chain(campaign):
            stack = [*stack, link] if link.action == "promote" else stack[:-1]
        return stack

    def champion(self, campaign: Campaign) -> str:
        standing = self.standing(campaign)
        return standing[-1].champion if standing else campaign.start

    def spent(self, campaign: Campaign) -> int:
        """The episodes that the campaign has launched."""
        studies = sum(study.episodes for study in self.studies(campaign))
        return studies + sum(test.episodes for test in self.tests(campaign))
