"""Checking whether a policy's suspicions are calibrated."""

from collections import defaultdict
from collections.abc import Iterator

from filmroom.analysis.audit import CalibrationBin, Discrepancy, SuspicionQuality
from filmroom.analysis.clusters import clusters_of
from filmroom.games.crewrift.analysis.audit.scope import AuditedSeats, Row, discrepancy
from filmroom.stats.rates import Rate, clustered_rate

_BINS = 5
_GAP_WORTH_TELLING = 0.1
_FEWEST_CLUSTERS = 10  # a clustered interval on fewer is not to be trusted
_ANY_BIN_CONFIDENCE = 1 - 0.05 / _BINS  # Bonferroni: the worst of several bins is reported


def assess(scope: AuditedSeats) -> tuple[list[SuspicionQuality], list[Discrepancy]]:
    """Returns each policy's scores and calibration, and a finding where it is clearly off."""
    losses, pairs = map(scope.metric_rows, ("suspicion_log_loss", "suspicion_auc"))
    qualities: list[SuspicionQuality] = []
    findings: list[Discrepancy] = []
    clusters = clusters_of(scope.tables)
    for policy, logged in scope.metric_rows("suspicion_brier").items():
        ratings = [row | {"cluster": clusters[row["episode_id"]]} for row in logged]
        base_rate = _mean(ratings, "imposter")
        bins = _binned(ratings)
        qualities.append(
            SuspicionQuality(
                policy=policy,
                ratings=len(ratings),
                brier=_mean(ratings, "numerator"),
                base_rate_brier=base_rate * (1 - base_rate),
                log_loss=_mean(losses[policy], "numerator"),
                auc=_mean(pairs[policy], "numerator") if policy in pairs else None,
                bins=tuple(_summary(place, rows) for place, rows in bins.items()),
            )
        )
        findings += _miscalibration(policy, list(bins.values()))
    return qualities, findings


def _mean(rows: list[Row], column: str) -> float:
    return float(sum(row[column] for row in rows) / len(rows))


def _binned(ratings: list[Row]) -> dict[int, list[Row]]:
    bins = defaultdict(list)
    for rating in ratings:
        bins[min(int(rating["p"] * _BINS), _BINS - 1)].append(rating)
    return dict(sorted(bins.items()))


def _observed(ratings: list[Row], confidence: float = 0.95) -> Rate:
    truths, clusters = ([row[column] for row in ratings] for column in ("imposter", "cluster"))
    rate = clustered_rate(truths, clusters, confidence=confidence)
    assert rate is not None  # a bin has ratings
    return rate


def _summary(place: int, ratings: list[Row]) -> CalibrationBin:
    seen, edges = _observed(ratings), (place / _BINS, (place + 1) / _BINS)
    return CalibrationBin(*edges, len(ratings), _mean(ratings, "p"), seen.rate, seen.low, seen.high)


def _miscalibration(policy: str | None, bins: list[list[Row]]) -> Iterator[Discrepancy]:
    off = []
    for ratings in bins:
        if len({rating["cluster"] for rating in ratings}) < _FEWEST_CLUSTERS:
            continue
        believed, seen = _mean(ratings, "p"), _observed(ratings, _ANY_BIN_CONFIDENCE)
        gap = abs(believed - seen.rate)
        if gap >= _GAP_WORTH_TELLING and not seen.low <= believed <= seen.high:
            off.append((gap, believed, seen.rate, ratings))
    if not off:
        return
    _, believed, observed, ratings = max(off, key=lambda entry: entry[0])
    overrated = believed > observed
    yield discrepancy(
        "miscalibration",
        policy,
        [rating for rating in ratings if rating["imposter"] != overrated],
        len(ratings),
        f"Players that it rates at about {believed:.0%} are imposters {observed:.0%} of the "
        f"time, over {len(ratings):,} ratings.",
        f"It is too {'suspicious' if overrated else 'trusting'} in that range, so its thresholds "
        "are off. `filmroom plot calibration` shows the whole curve.",
        "suspicion_brier",
        believed=believed,
        observed=observed,
    )
