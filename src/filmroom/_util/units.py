"""Figures in words. A share is a percentage, and a difference of shares is in points."""

MISSING = "-"
_VERDICTS = {
    "no_signal": "no signal",
    "rerun": "re-run needed",
    "did_not_fire": "did not fire",
    "continue": "undecided",
}


def verdict(name: str) -> str:
    return _VERDICTS.get(name, str(name))


def percent(rate: float | None) -> str:
    return MISSING if rate is None else f"{rate:.1%}"


def level(value: float | None, unit: str) -> str:
    """A metric's value."""
    if unit == "share" or value is None:
        return percent(value)
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.2f}"


def difference(value: float | None, unit: str) -> str:
    """A difference in a metric, without its unit. Shares are in percentage points."""
    if value is None:
        return MISSING
    return f"{100 * value:+.1f}" if unit == "share" else f"{value:+.3g}"


def unit_of_difference(unit: str) -> str:
    return "points" if unit == "share" else unit


def size(value: float | None, unit: str) -> str:
    """The size of an effect, with its unit."""
    number = difference(value, unit).lstrip("+").removesuffix(".0")
    return MISSING if value is None else f"{number} {unit_of_difference(unit)}".strip()


def subject(metric: str, role: str | None) -> str:
    return metric.replace("_", " ") + f" as {role}" * bool(role)


def effect(estimate: float | None, low: float | None, high: float | None, unit: str) -> str:
    """An estimate with its interval."""
    if estimate is None:
        return "no estimate"
    if unit == "share" and low is not None and high is not None:
        low, high = max(low, -1), min(high, 1)  # on a few games, the bound is wider than can be
    return f"{signed(estimate, unit)} [{difference(low, unit)}, {difference(high, unit)}]"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def amount(value: float | None, unit: str) -> str:
    """A metric's value, with its unit."""
    return level(value, unit) if unit == "share" else f"{level(value, unit)} {unit}".strip()


def signed(value: float | None, unit: str) -> str:
    """A difference in a metric, with its unit."""
    return f"{difference(value, unit)} {unit_of_difference(unit)}".strip()
