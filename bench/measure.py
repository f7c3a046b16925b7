"""Interleaves timed runs, and words the results."""

import random
import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass

TIMES = "\N{MULTIPLICATION SIGN}"

# Takes the number of the round, prepares, and returns the milliseconds of the timed part.
Contender = Callable[[int], float]


def medians(contenders: Mapping[str, Contender], runs: int, warm_ups: int = 1) -> dict[str, float]:
    """Each round runs every contender once, in a new order, so that noise falls on all alike."""
    order = random.Random(0)
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for number in range(warm_ups + runs):
        for name in order.sample(list(contenders), len(contenders)):
            times[name].append(contenders[name](number))
    return {name: statistics.median(own[warm_ups:]) for name, own in times.items()}


@dataclass
class Row:
    case: str
    own: str
    beside: str
    result: str
    target: str
    met: bool

    def markdown(self) -> str:
        cells = [self.case, self.own, self.beside, self.result, self.target]
        return f"| {' | '.join(cells)} | {'yes' if self.met else '**no**'} |"


def at_most(case: str, times: dict[str, float], other: str, limit: float) -> Row:
    ratio = times["editgate"] / times[other]
    return row(
        case, times, f"{ratio:.2f} {TIMES} {other}", f"at most {limit:g} {TIMES}", ratio <= limit
    )


def faster(case: str, times: dict[str, float], other: str, least: float) -> Row:
    ratio = times[other] / times["editgate"]
    result = f"{ratio:.2f} {TIMES} faster than {other}"
    return row(case, times, result, f"over {least:g} {TIMES} faster", ratio > least)


def adds(case: str, times: dict[str, float], other: str, limit: float) -> Row:
    extra = times["editgate"] - times[other]
    return row(
        case,
        times,
        f"{other} {extra:+.1f} ms",
        f"at most +{limit:g} ms",
        extra <= limit,
    )


def row(case: str, times: dict[str, float], result: str, target: str, met: bool) -> Row:
    others = [f"{name} {duration(time)}" for name, time in times.items() if name != "editgate"]
    return Row(case, duration(times["editgate"]), ", ".join(others), result, target, met)


def duration(milliseconds: float) -> str:
    return f"{milliseconds:,.{1 if milliseconds < 100 else 0}f} ms"


def require(condition: bool, what: str) -> None:
    """A figure for a run that went wrong would be worse than none."""
    if not condition:
        raise SystemExit(f"bench: {what}")
