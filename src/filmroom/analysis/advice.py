"""What to tell someone about a pattern. There is advice only where it could be followed."""

from typing import NamedTuple

from filmroom._util.units import percent
from filmroom.analysis.mining import Discovery


class WinComparison(NamedTuple):
    """How often each side of a contrast wins. `ahead` is 1 or -1 if ours or theirs clearly does."""

    ours: float
    theirs: float
    ahead: int


class Advice(NamedTuple):
    """`move` is 1 to raise the metric, -1 to lower it, and 0 where there is nothing to try."""

    seen: str
    remark: str
    move: int = 0

    @property
    def text(self) -> str:
        return f"{self.seen} {self.remark}"

    def withdrawn(self) -> "Advice":
        return Advice(self.seen, "Another comparison points the other way, so this is no lead.")


def advice_on(
    found: Discovery, standing: WinComparison, follows: bool | None, rise: bool
) -> Advice:
    """`follows` is whether the gap may follow from winning; `rise`, whether winners have more."""
    metric, seen = found.metric, _seen(found, standing)
    if follows:
        return Advice(seen, "It may only follow from winning or losing. Look for an earlier cause.")
    if follows is None:
        return Advice(seen, "These games cannot tell whether that leads to wins or follows them.")
    if not standing.ahead and metric.better not in ("higher", "lower"):
        return Advice(seen, "Nothing here shows whether more or less of it is better.")
    if metric.better == ("lower" if rise else "higher"):
        good = "less" if rise else "more"
        return Advice(seen, f"Yet {good} of it counts as better. Look for a common cause first.")
    if (found.gap.estimate > 0) == rise:
        return Advice(seen, "This may be a strength: guard it when changing something else.")
    where = f": look at {metric.lever}" if metric.lever else ""
    return Advice(seen, f"Try {'raising' if rise else 'lowering'} it{where}.", 1 if rise else -1)


def _seen(found: Discovery, standing: WinComparison) -> str:
    contrast, more = found.contrast, "higher" if found.gap.estimate < 0 else "lower"
    if contrast.kind == "wins":
        return f"It is {more} in wins."
    is_several = ", " in contrast.their_label
    who = "the leaders, who win" if is_several else f"{contrast.their_label}, which wins"
    rates = (
        f"{percent(standing.theirs)} of games to {contrast.our_label}'s {percent(standing.ours)}"
    )
    unclear = "" if standing.ahead else " (no clear difference)"
    return f"It is {more} for {who} {rates}{unclear}."
