"""Streams of updates and deletes: how fast they go, and how many bytes each one writes."""

from contextlib import ExitStack
from dataclasses import replace

from harness.bench import Bench
from harness.columns.arms import DENSE, MAX_OVERLAYS, OVERLAY
from harness.columns.cases import Case, cases
from harness.columns.driver import ColumnDriver
from harness.columns.indexes import column_engines, start_driver
from harness.columns.table import DIGEST, NUMBER, SAMPLE_SHARE, large_table, small_table
from harness.columns.trial import Cost, run_trial
from harness.engines.engine import Engine
from harness.engines.lucene import Lucene
from harness.engines.varve import Varve
from harness.report import NS_PER_MS, Target, figure, print_section, print_table, progress
from harness.rounds import in_turn

READERS = 2
# Over the early part of the paced stream, and over all of it.
TARGET_BYTES = {NUMBER: (18, 26), DIGEST: (66, 85)}
FLAT_OUT_TARGET_TIMES = 2
PACED_TARGET_TIMES = 20

# By case and engine: a cost for each pause, and one for the whole.
Costs = dict[tuple[Case, str], list[Cost]]


def warm_up(bench: Bench, driver: ColumnDriver, chosen: list[Case]) -> None:
    for case in chosen:
        if not case.is_paced:
            run_trial(bench, driver, case.trial(small_table(bench)))


def run_cases(bench: Bench, readers: int) -> Costs:
    chosen = list(cases(bench.arms, readers))
    if bench.quick and readers:
        chosen = [case for case in chosen if case.is_paced]
    costs: Costs = {}
    with ExitStack() as stack:
        drivers: dict[Engine, ColumnDriver] = {}
        for engine in column_engines(bench):
            drivers[engine] = stack.enter_context(start_driver(engine))
            if engine.needs_warm_up and not bench.quick:
                warm_up(bench, drivers[engine], chosen)
        for number, case in enumerate(chosen):
            progress(f"measuring: {case.subject}, {case.arm.title}, {case.cadence}")
            trial = case.trial(large_table(bench))
            for engine in in_turn(list(drivers), number):
                if isinstance(engine, Lucene) or not case.arm.lucene_only:
                    costs[case, engine.name] = run_trial(bench, drivers[engine], trial)
    return costs


def columns(case: Case, engine_name: str, cost: Cost) -> dict[str, str]:
    cells = {
        "Cadence": case.cadence,
        "Change": case.subject,
        "Arm": case.arm.title,
        "Engine": engine_name,
        "Changes": f"{cost.count:,}",
        "Changes/s": figure(cost.rate),
        "Bytes each": figure(cost.bytes_each),
        "Idle after, ms": f"{cost.settling_ns / NS_PER_MS:,.0f}",
    }
    return cells | ({"Queries/s": figure(cost.query_rate)} if case.readers else {})


def print_costs(bench: Bench, costs: Costs) -> None:
    rows = [
        columns(case, engine.name, cost)
        for case in dict.fromkeys(case for case, _ in costs)
        for engine in bench.engines
        for cost in costs.get((case, engine.name), [])
    ]
    print_table(list(rows[0]), [list(row.values()) for row in rows])


def judge_bytes(case: Case, costs: list[Cost]) -> list[Target]:
    return [
        Target(
            f"Bytes an update, {case.subject}, {case.cadence}",
            f"{most} or less over the first {cost.count:,}",
            figure(cost.bytes_each),
            cost.bytes_each <= most,
        )
        for most, cost in zip(TARGET_BYTES[case.column], costs, strict=True)
    ]


def judge_rate(case: Case, costs: Costs) -> list[Target]:
    """Against Lucene as it comes, and with its overlays turned on."""
    least = PACED_TARGET_TIMES if case.is_paced else FLAT_OUT_TARGET_TIMES
    targets = []
    for arm, rival in ((DENSE, "Lucene by default"), (OVERLAY, "Lucene with overlays")):
        if lucene := costs.get((replace(case, arm=arm), Lucene.name)):
            times = costs[case, Varve.name][-1].rate / lucene[-1].rate
            title = f"Updates a second, {case.subject}, {case.cadence}"
            goal = f"{least} times {rival}"
            targets.append(Target(title, goal, f"{figure(times)} times", times >= least))
    return targets


def judge(costs: Costs) -> list[Target]:
    judged = [case for case, name in costs if name == Varve.name and case.arm is OVERLAY]
    paced = [case for case in judged if case.is_paced]
    targets = [target for case in paced for target in judge_bytes(case, costs[case, Varve.name])]
    return targets + [target for case in judged for target in judge_rate(case, costs)]


def measure(bench: Bench) -> list[Target]:
    if not (costs := run_cases(bench, readers=0)):
        return []
    print_section(
        "Column updates and deletes",
        f"{large_table(bench).rows:,} rows in one segment; random values for distinct rows, in"
        " random order. Flat out is one transaction. The slow arms make fewer changes, as shown;"
        " where an arm has two lines, the first is the start of the second. Time runs to the last"
        " durable commit. Bytes are the writing process's `write_bytes` (whole pages, io_uring's"
        " too) until its background work is idle. A dense rewrite is Lucene's default, and an"
        f" overlay, with up to {MAX_OVERLAYS} standing, is Varve's. The final values are checked."
        + (" A quick run does not warm Lucene up." if bench.quick else ""),
    )
    print_costs(bench, costs)
    return judge(costs)


def measure_with_readers(bench: Bench) -> list[Target]:
    if not (costs := run_cases(bench, READERS)):
        return []
    print_section(
        "Column updates and deletes, with readers querying",
        f"{large_table(bench).rows:,} rows, while {READERS} threads without pause sum up the"
        f" column over {SAMPLE_SHARE:.0%} of the rows in the newest commit. Each count and sum that"
        " they find on a new commit is checked. There is no target.",
    )
    print_costs(bench, costs)
    return []
