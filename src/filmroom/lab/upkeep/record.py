"""Checking that the record is whole, and says what it said. Only git can repair it."""

from filmroom.errors import InputError
from filmroom.loop.experiment.trial import recompute
from filmroom.loop.record.folder import Record


def check_record(record: Record) -> str:
    """Reads every entry, and computes every verdict again from its stored inputs."""
    try:
        entries: list[object] = [*record.campaigns(), *record.studies(), *record.setbacks()]
        entries += record.chain()
        dockets = record.dockets()
        for docket in dockets:
            docket.require_intact()
            entries += [*docket.launches, *docket.amendments]
            if outcome := docket.outcome:
                stored = {f.candidate: f.decision.verdict for f in outcome.findings}
                if stored != {name: d.verdict for name, d in recompute(docket).items()}:
                    raise InputError(
                        f"The verdict of {outcome.name} does not follow from its inputs."
                    )
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"An entry is malformed ({error!r}). Restore record/ from git.") from None
    except InputError as error:
        raise InputError(f"{error} Restore record/ from git.") from None
    verdicts = sum(docket.outcome is not None for docket in dockets)
    return f"{len(entries) + len(dockets)} entries are whole; {verdicts} verdicts recompute."
