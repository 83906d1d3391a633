"""Checks that the record is complete and its verdicts recompute. Only git can repair it."""

from filmroom.errors import InputError
from filmroom.loop.experiment.trial import recompute
from filmroom.loop.record.folder import Record


def check_record(record: Record) -> str:
    """Reads every entry, and computes every verdict again from its stored inputs."""
    try:
        entries: list[object] = [*record.campaigns(), *record.studies(), *record.failed_proposals()]
        entries += record.chain()
        tests = record.tests()
        for test in tests:
            test.require_intact()
            entries += [*test.launches, *test.amendments]
            if outcome := test.outcome:
                stored = {f.candidate: f.decision.verdict for f in outcome.findings}
                if stored != {name: d.verdict for name, d in recompute(test).items()}:
                    raise InputError(
                        f"The verdict of {outcome.name} does not follow from its inputs."
                    )
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"An entry is malformed ({error!r}). Restore record/ from git.") from None
    except InputError as error:
        raise InputError(f"{error} Restore record/ from git.") from None
    verdicts = sum(test.outcome is not None for test in tests)
    return f"{len(entries) + len(tests)} entries are intact; {verdicts} verdicts recompute."
