"""The report's charts."""

from collections.abc import Sequence

import numpy as np

from filmroom.analysis.findings import Finding
from filmroom.analysis.pictures import ACCENT, BAD, GOOD, INK, MUTED, Picture, drawing, png_of
from filmroom.analysis.survey import Result
from filmroom.report import wording

_COLOURS = {"signal": GOOD, "regression": BAD}
_MOST_ROWS = 24
_LONGEST_LABEL = 44


def _scale(unit: str) -> int:
    return 100 if unit == "share" else 1


def _short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def verdict_chart(findings: Sequence[tuple[str, Finding]]) -> Picture | None:
    """Each named finding's effect and interval. Different units get different panels."""
    shown = [(name, f) for name, f in findings if f.decision.estimate is not None][-_MOST_ROWS:]
    if not shown:
        return None
    units = list(dict.fromkeys(finding.unit for _, finding in shown))
    panels = [[(name, f) for name, f in shown if f.unit == unit] for unit in units]
    with drawing(9, 0.62 * len(shown) + 0.8 * len(units)) as figure:
        grid = figure.subplots(
            len(units), squeeze=False, height_ratios=[len(rows) for rows in panels]
        )
        for axes, unit, rows in zip(grid[:, 0], units, panels, strict=True):
            for place, (_, finding) in enumerate(rows):
                d, colour = finding.decision, _COLOURS.get(finding.decision.verdict, MUTED)
                low, estimate, high = _scale(unit) * np.array([d.low, d.estimate, d.high])
                axes.plot([low, high], [place, place], color=colour, linewidth=2.5)
                axes.plot(estimate, place, "o", color=colour, markersize=8)
                where = axes.get_yaxis_transform()
                axes.text(
                    1.02,
                    place,
                    wording.verdict(d.verdict),
                    color=colour,
                    va="center",
                    transform=where,
                )
            axes.axvline(0, color=INK, linewidth=1)
            labels = [f"{_short(name)}\n{wording.subject(f.metric, f.role)}" for name, f in rows]
            axes.set_yticks(range(len(rows)), labels, size=9.5)
            axes.set(
                ylim=(len(rows) - 0.5, -0.5),
                xlabel=f"candidate minus baseline, {wording.unit_of_difference(unit)}",
            )
        return Picture(
            "verdicts", "The effect of each hypothesis, with its interval.", png_of(figure)
        )


def evidence_chart(name: str, finding: Finding) -> Picture | None:
    """The interval closing in as blocks came in."""
    history, scale = finding.decision.history, _scale(finding.unit)
    if len(history.blocks) < 2:
        return None
    low, estimate, high = scale * np.array([history.low, history.estimate, history.high])
    sought = scale * finding.effect * (1 if finding.higher_is_better else -1)
    with drawing(9, 3.2) as figure:
        axes = figure.subplots()
        axes.fill_between(
            history.blocks, low, high, color=ACCENT, alpha=0.18, linewidth=0, label="interval"
        )
        axes.plot(history.blocks, estimate, color=ACCENT, label="estimate")
        axes.axhline(0, color=INK, linewidth=1)
        axes.axhline(sought, color=MUTED, linestyle="--", linewidth=1, label="effect sought")
        reach = 1.6 * max(abs(low[-1]), abs(high[-1]), abs(sought))
        axes.set(
            ylim=(-reach, reach), xlabel="blocks", ylabel=wording.unit_of_difference(finding.unit)
        )
        axes.legend(loc="lower right", ncols=3)
        caption = f"{name}: the interval as evidence grew. It is valid at every look, so stopping early is safe."
        return Picture("evidence", caption, png_of(figure))


def results_chart(rows: Sequence[Result], field: Sequence[Result]) -> Picture | None:
    """Win rates per policy and role, beside the average of all."""
    seats = {
        row.policy: sum(other.seats for other in rows if other.policy == row.policy) for row in rows
    }
    busiest = sorted(seats, key=seats.__getitem__)[-_MOST_ROWS:]
    if not (policies := [policy for policy in seats if policy in busiest]):
        return None
    with drawing(9, 0.3 * len(policies) + 1.1) as figure:
        grid = figure.subplots(1, len(field), sharey=True, squeeze=False)
        for axes, average in zip(grid[0], field, strict=True):
            for row in (row for row in rows if row.role == average.role and row.policy in policies):
                low, rate, high = 100 * np.array([row.low, row.win_rate, row.high])
                axes.plot([low, high], [policies.index(row.policy)] * 2, color=ACCENT, linewidth=2)
                axes.plot(rate, policies.index(row.policy), "o", color=ACCENT, clip_on=False)
            axes.axvline(100 * (average.win_rate or 0), color=MUTED, linestyle="--", linewidth=1)
            axes.set_yticks(range(len(policies)), [_short(str(policy)) for policy in policies])
            axes.set(
                xlim=(0, 100),
                ylim=(len(policies) - 0.5, -0.5),
                xlabel="win rate, %",
                title=average.role or "",
            )
        caption = "Win rates with 95% intervals that allow for shared games. The dashed line is the field's average."
        return Picture("results", caption, png_of(figure))
