"""Numbers with no more digits than they can bear, and lists of names."""

import math
from collections.abc import Callable, Iterable

from anneal.statistics import Interval

_MOST_NAMED = 6


def number(value: float) -> str:
    """Return an objective that is known exactly."""
    if not math.isfinite(value):
        return "-" if math.isnan(value) else "infeasible"
    return f"{value + 0:,.0f}" if 1e6 <= abs(value) < 1e15 else f"{value + 0:,.7g}"


def roughly(value: float) -> str:
    """Return a time, a count of steps or a ratio to two digits."""
    rounded = float(f"{value:.2g}")
    if 1e-4 <= abs(rounded) < 1e6:
        return f"{rounded:,g}"
    digits, _, power = f"{rounded + 0:.1e}".partition("e")
    return f"{digits}e{int(power)}" if rounded and power else f"{rounded + 0:g}"


def per_cent(share: float) -> str:
    """Return a share to two digits, unless that would make it look whole."""
    return f"{roughly(100 * share)}%" if not 0.995 <= share < 1 else "> 99%"


def p_value(p: float, *, named: bool = False) -> str:
    return "p " * named + ("< 0.001" if p < 0.001 else "= " * named + f"{p:.2g}")


def with_interval(estimate: Interval | None, style: Callable[[float], str] | None = None) -> str:
    """Without a style, the three numbers are rounded to two digits of the interval's width."""
    if estimate is None or not math.isfinite(estimate.value):
        return number(estimate.value if estimate else math.nan)
    width = estimate.high - estimate.low
    if style is None and 0 < width < math.inf:
        estimate = Interval(*(round(x, 1 - math.floor(math.log10(width))) for x in estimate))
    value, low, high = ((style or number)(x) if math.isfinite(x) else "?" for x in estimate)
    return value if low == high == "?" else f"{value} ({low} to {high})"


def time_taken(time: Interval | None, *, interval: bool = True) -> str:
    """Return a time to solution. With no success, there is only a lower bound."""
    if time is None or (time.value, time.low) == (math.inf, 0):
        return "-"
    if time.value == math.inf:
        return f"> {roughly(time.low)}"
    return with_interval(time, roughly) if interval else roughly(time.value)


def listed(names: Iterable[object], word: str = "and") -> str:
    *most, last = map(str, names)
    if len(most) > _MOST_NAMED + 1:
        most, last = most[:_MOST_NAMED], f"{len(most) + 1 - _MOST_NAMED:,} more"
    return f"{', '.join(most)} {word} {last}" if most else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
