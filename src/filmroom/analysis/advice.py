"""The suggestion that goes with a pattern."""

from typing import NamedTuple

from filmroom._util.units import counted, percent
from filmroom.analysis.mining import Discovery


class WinComparison(NamedTuple):
    """Each side's win rate. `ahead` is 1 or -1 if ours or theirs is clearly higher."""

    ours: float
    theirs: float
    ahead: int
    our_seats: int
    their_seats: int


class Advice(NamedTuple):
    """An observation and a remark. `move` is 1 to raise the metric, -1 to lower it, else 0."""

    seen: str
    remark: str
    move: int = 0

    @property
    def text(self) -> str:
        return f"{self.seen} {self.remark}"

    def withdrawn(self) -> "Advice":
        return Advice(self.seen, "Another comparison suggests the opposite, so do not act on it.")


def advice_on(
    found: Discovery, standing: WinComparison, follows: bool | None, rise: bool
) -> Advice:
    """Returns the suggestion for a pattern.

    Args:
        found: The pattern.
        standing: How often its two sides win.
        follows: Whether the gap may be an effect of winning. None if that is unknown.
        rise: Whether the side that wins more has the higher value.
    """
    metric, seen = found.metric, _seen(found, standing)
    if follows:
        return Advice(seen, "It may be an effect of winning or losing. Look for an earlier cause.")
    if follows is None:
        return Advice(seen, "These games cannot show whether it is a cause of wins or an effect.")
    if not standing.ahead and metric.better not in ("higher", "lower"):
        return Advice(seen, "Nothing here shows whether more or less of it is better.")
    if metric.better == ("lower" if rise else "higher"):
        good = "less" if rise else "more"
        return Advice(seen, f"But {good} of it is normally better, so look for a common cause.")
    if (found.gap.estimate > 0) == rise:
        return Advice(
            seen, "This may be a strength. Add a guardrail for it when you test a change."
        )
    where = f": look at {metric.lever}" if metric.lever else ""
    return Advice(seen, f"Try {'raising' if rise else 'lowering'} it{where}.", 1 if rise else -1)


def _seen(found: Discovery, standing: WinComparison) -> str:
    contrast, more = found.contrast, "higher" if found.gap.estimate < 0 else "lower"
    if contrast.kind == "wins":
        return f"It is {more} in wins."
    who = f"{contrast.their_label}, which wins"
    if contrast.their_policies > 1:
        who = "the leaders, who win"
    rates = (
        f"{percent(standing.theirs)} of {counted(standing.their_seats, 'seat')}, against "
        f"{percent(standing.ours)} of {standing.our_seats:,} for {contrast.our_label}"
    )
    unclear = "" if standing.ahead else " (no clear difference)"
    return f"It is {more} for {who} {rates}{unclear}."
