"""Formatting numbers. A share is a percentage, and a difference of shares is in points."""

MISSING = "-"
_VERDICTS = {
    "no_signal": "no signal",
    "rerun": "re-run needed",
    "did_not_fire": "did not fire",
    "continue": "undecided",
}


def verdict(name: str) -> str:
    """Returns a verdict as people read it, such as "re-run needed"."""
    return _VERDICTS.get(name, str(name))


def percent(rate: float | None) -> str:
    return MISSING if rate is None else f"{rate:.1%}"


def level(value: float | None, unit: str) -> str:
    """Returns a metric's value without its unit, such as "2.50" or "41.0%"."""
    if unit == "share" or value is None:
        return percent(value)
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.2f}"


def difference(value: float | None, unit: str) -> str:
    """Returns a difference without its unit, such as "+4.2". Shares are in percentage points."""
    if value is None:
        return MISSING
    return f"{100 * value:+.1f}" if unit == "share" else f"{value:+.3g}"


def unit_of_difference(unit: str) -> str:
    return "points" if unit == "share" else unit


def size(value: float | None, unit: str) -> str:
    """Returns the size of an effect with its unit and no plus sign, such as "10 points"."""
    number = difference(value, unit).lstrip("+").removesuffix(".0")
    return MISSING if value is None else f"{number} {unit_of_difference(unit)}".strip()


def subject(metric: str, role: str | None) -> str:
    """Returns what is measured, such as "win rate as attacker"."""
    name = metric.replace("_", " ")
    return f"{name} as {role}" if role else name


def effect(estimate: float | None, low: float | None, high: float | None, unit: str) -> str:
    """Returns an estimate with its interval, such as "+4.2 points [+1.0, +7.4]"."""
    if estimate is None:
        return "no estimate"
    if unit == "share" and low is not None and high is not None:
        low, high = max(low, -1), min(high, 1)  # with few games, a bound can pass 100 points
    return f"{signed(estimate, unit)} [{difference(low, unit)}, {difference(high, unit)}]"


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun, such as "1 game" or "1,200 games"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def amount(value: float | None, unit: str) -> str:
    """Returns a metric's value with its unit, such as "120 ticks"."""
    return level(value, unit) if unit == "share" else f"{level(value, unit)} {unit}".strip()


def signed(value: float | None, unit: str) -> str:
    """Returns a difference with its sign and unit, such as "+4.2 points"."""
    return f"{difference(value, unit)} {unit_of_difference(unit)}".strip()
