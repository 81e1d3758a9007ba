"""Times a workload: a trial to size each class's turns, and then rounds of those turns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median

from harness.driver import Driver
from harness.engines.engine import Engine
from harness.failure import expect
from harness.report import NS_PER_MS
from harness.request import Request
from harness.rounds import in_turn
from harness.search.kinds import FILTERS
from harness.search.workload import Workload

MOST_PASSES = 5
TURN_NS = 25 * NS_PER_MS

Drivers = dict[Engine, Driver]
# Each request's median in nanoseconds, by class and then by engine. An engine that searches slowly
# may have only the first few.
Times = dict[str, dict[str, list[float]]]


@dataclass(frozen=True)
class Effort:
    least_rounds: int
    most_rounds: int
    # What the rounds of one class may take, for all the other engines together and for a slow one.
    class_ns: float
    slow_engine_ns: float


FULL = Effort(3, 15, class_ns=500 * NS_PER_MS, slow_engine_ns=150 * NS_PER_MS)
QUICK = Effort(1, 3, class_ns=50 * NS_PER_MS, slow_engine_ns=20 * NS_PER_MS)


@dataclass
class Turn:
    """One engine's part in one class."""

    engine: Engine
    driver: Driver
    requests: list[Request]
    tally: int
    trial_ns: list[int]
    passes: int = 1
    rounds: int = 0
    samples: list[list[int]] = field(default_factory=list)

    def take(self) -> None:
        times = checked_search(self.driver, self.requests, self.passes, self.tally)
        self.samples += map(list, zip(*times, strict=True))

    def medians(self) -> list[float]:
        return [median(times) for times in zip(*(self.samples or [self.trial_ns]), strict=True)]


def checked_search(
    driver: Driver, requests: Sequence[Request], passes: int, tally: int
) -> list[list[int]]:
    times, found = driver.search(requests, passes)
    expect(f"{driver.name}'s tally for {requests[0]} and its like", found, passes * tally)
    return times


def within(value: float, least: int, most: int) -> int:
    return max(least, min(most, int(value)))


def least_times(driver: Driver, requests: list[Request], tally: int) -> list[int]:
    first = checked_search(driver, requests, 1, tally)
    passes = within(TURN_NS / sum(map(sum, first)), 0, MOST_PASSES)
    more = checked_search(driver, requests, passes, tally)
    return [min(once + again) for once, again in zip(first, more, strict=True)]


def try_plans(workload: Workload, engine: Engine, driver: Driver, requests: list[Request]) -> Turn:
    """Each request gets the plan that was fastest for it."""
    tally = workload.tally(requests)
    by_plan = [
        least_times(driver, [engine.planned(request, plan) for request in requests], tally)
        for plan in range(max(map(engine.plans, requests)))
    ]
    by_request = list(zip(*by_plan, strict=True))
    planned = [
        engine.planned(request, times.index(min(times)))
        for request, times in zip(requests, by_request, strict=True)
    ]
    return Turn(engine, driver, planned, tally, [min(times) for times in by_request])


def try_slowly(
    workload: Workload, engine: Engine, driver: Driver, requests: list[Request], allowed_ns: float
) -> Turn:
    """As many of the first requests as the time allows, and one with each filter at the least."""
    times: list[int] = []
    for request in requests:
        if len(times) >= len(FILTERS) and sum(times) > allowed_ns:
            break
        times += checked_search(driver, [request], 1, workload.tally([request]))[0]
    asked = requests[: len(times)]
    return Turn(engine, driver, asked, workload.tally(asked), times)


def size_turns(turns: Sequence[Turn], effort: Effort) -> None:
    """All make as many passes, so that none finds the processor's caches warmer. A slow engine's
    are cut only when they would overrun its time."""
    pass_ns = [sum(turn.trial_ns) for turn in turns if not turn.engine.searches_slowly] or [1]
    passes = within(TURN_NS / max(pass_ns), 1, MOST_PASSES)
    affordable = effort.class_ns / (passes * sum(pass_ns))
    rounds = within(affordable, effort.least_rounds, effort.most_rounds)
    for turn in turns:
        turn.passes = passes
        turn.rounds = rounds
        if turn.engine.searches_slowly:
            all_passes = effort.slow_engine_ns / sum(turn.trial_ns)
            turn.passes = within(all_passes, 1, passes)
            turn.rounds = within(all_passes / turn.passes, 0, rounds)


def plan_turns(
    workload: Workload, drivers: Drivers, requests: list[Request], effort: Effort
) -> list[Turn]:
    turns = [
        try_slowly(workload, engine, driver, requests, effort.slow_engine_ns)
        if engine.searches_slowly
        else try_plans(workload, engine, driver, requests)
        for engine, driver in drivers.items()
    ]
    size_turns(turns, effort)
    return turns


def time_workload(workload: Workload, drivers: Drivers) -> Times:
    effort = QUICK if workload.quick else FULL
    by_class = {
        name: plan_turns(workload, drivers, requests, effort)
        for name, requests in workload.sets.items()
    }
    for round_number in range(effort.most_rounds):
        for turns in by_class.values():
            for turn in in_turn(turns, round_number):
                if round_number < turn.rounds:
                    turn.take()
    return {
        name: {turn.engine.name: turn.medians() for turn in turns}
        for name, turns in by_class.items()
    }
