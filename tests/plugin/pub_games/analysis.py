"""An audit and a plot for darts."""

from filmroom.games.analysis import (
    Audit,
    AuditExample,
    Discrepancy,
    Picture,
    Plot,
    TraceCoverage,
    drawing,
    png_of,
)

THROWS = """
    SELECT policy, episode_id, slot, value AS thrown,
        sum((data ->> 'n')::INT)::INT AS logged
    FROM seats JOIN trace_events USING (episode_id, slot) JOIN seat_results USING (episode_id, slot)
    WHERE seat_results.name = 'throws' AND (len($1) = 0 OR policy IN $1) GROUP BY ALL ORDER BY ALL
"""


def draw_scores(warehouse, subject):
    with warehouse.open() as tables:
        seats = tables.rows(
            "SELECT score FROM seats WHERE $1 IS NULL OR policy = $1", [subject.policy]
        )
    with drawing(4, 3) as figure:
        figure.subplots().hist([seat["score"] for seat in seats])
        return Picture("scores", f"The scores of {len(seats)} seats.", png_of(figure))


class DartsAnalysis:
    def plots(self):
        return {"scores": Plot(draw_scores, "How the scores are spread.", takes=())}

    def audit(self, warehouse, policies, episode_id):
        with warehouse.open([episode_id] if episode_id else None) as tables:
            rows = tables.rows(THROWS, [list(policies)])
        audit = Audit(findings=[], coverage=[], suspicion=[], modes=[])
        for policy in dict.fromkeys(row["policy"] for row in rows):
            seats = [row for row in rows if row["policy"] == policy]
            audit.coverage.append(TraceCoverage(policy, len(seats), len(seats), len(seats), 0))
            if wrong := [seat for seat in seats if seat["logged"] != seat["thrown"]]:
                episodes = tuple(dict.fromkeys(seat["episode_id"] for seat in wrong))
                finding = Discrepancy(
                    kind="miscounted_throws",
                    policy=policy,
                    detail=f"It logged {wrong[0]['logged']} of {wrong[0]['thrown']:.0f} throws.",
                    advice="Log each throw.",
                    episodes=episodes,
                    episode_count=len(episodes),
                    count=len(wrong),
                    checked=len(seats),
                    examples=(AuditExample(episodes[0], wrong[0]["slot"], tick=None),),
                )
                audit.findings.append(finding)
        return audit
