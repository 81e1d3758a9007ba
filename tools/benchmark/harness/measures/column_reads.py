"""Reading a column beneath as many overlays as may stand, against the same column plain."""

from contextlib import ExitStack

from harness.bench import Bench
from harness.columns.arms import MAX_OVERLAYS, Operation
from harness.columns.indexes import column_engines, opened_copy, start_driver
from harness.columns.reading import METHOD, ReadTimes, Subject, time_reads, warm_up
from harness.columns.script import Script, script_of
from harness.columns.table import COLUMNS, Column, large_table
from harness.engines.engine import Engine
from harness.engines.lucene import Lucene
from harness.engines.varve import Varve
from harness.failure import expect
from harness.report import NS_PER_MS, Target, figure, print_section, print_table, ratio

SHARE_AN_OVERLAY = 0.01
WARM_UP_SECONDS = 3
QUICK_WARM_UP_SECONDS = 0.5
SCAN_TARGET_TIMES = 2
LOOKUPS_TARGET_TIMES = 3

# By engine, plain and then under overlays.
Times = dict[str, tuple[ReadTimes, ReadTimes]]


def open_subject(
    bench: Bench, stack: ExitStack, engine: Engine, column: Column, script: Script | None
) -> Subject:
    """Each has a process of its own, so that a JVM compiles for this state of the column alone."""
    table = large_table(bench)
    driver = stack.enter_context(start_driver(engine))
    stack.enter_context(opened_copy(bench, driver, table, MAX_OVERLAYS))
    if script:
        driver.prepare(script, range(script.count))
        driver.change(script, script.count // MAX_OVERLAYS)
        driver.settle()
    expect(f"{engine.name}'s overlays", driver.overlays(column), MAX_OVERLAYS if script else 0)
    subject = Subject(driver, table, column, script)
    seconds = QUICK_WARM_UP_SECONDS if bench.quick else WARM_UP_SECONDS
    warm_up(subject, seconds if engine.needs_warm_up else 0)
    return subject


def time_column(bench: Bench, column: Column) -> Times:
    table = large_table(bench)
    count = MAX_OVERLAYS * round(table.rows * SHARE_AN_OVERLAY)
    script = script_of(table, Operation.UPDATE, column, count)
    with ExitStack() as stack:
        pairs = {
            engine.name: [
                open_subject(bench, stack, engine, column, each) for each in (None, script)
            ]
            for engine in column_engines(bench)
        }
        times = time_reads(bench, [subject for pair in pairs.values() for subject in pair])
    return {name: (times[plain], times[overlaid]) for name, (plain, overlaid) in pairs.items()}


def cells(plain_ns: float, overlaid_ns: float) -> list[str]:
    both_ms = [figure(ns / NS_PER_MS) for ns in (plain_ns, overlaid_ns)]
    return [*both_ms, ratio(overlaid_ns, plain_ns)]


def within(title: str, most_times: int, times: float) -> Target:
    goal = f"At most {most_times} times a plain column"
    return Target(title, goal, f"{times:.2f} times", times <= most_times)


def judge(column: Column, times: Times) -> list[Target]:
    if Varve.name not in times:
        return []
    plain, overlaid = times[Varve.name]
    scan = f"Full scan under overlays, {column.title}"
    targets = [within(scan, SCAN_TARGET_TIMES, overlaid.scan_ns / plain.scan_ns)]
    if Lucene.name in times:
        share = overlaid.scan_ns / times[Lucene.name][0].scan_ns
        goal = "Faster than Lucene's plain column"
        targets.append(Target(scan, goal, f"{share:.2f} of its time", share < 1))
    lookups = f"Lookups under overlays, {column.title}"
    return [*targets, within(lookups, LOOKUPS_TARGET_TIMES, overlaid.lookups_ns / plain.lookups_ns)]


def measure(bench: Bench) -> list[Target]:
    if not column_engines(bench):
        return []
    by_column = {column: time_column(bench, column) for column in COLUMNS}
    rows = [
        [
            column.title,
            name,
            *cells(plain.scan_ns, overlaid.scan_ns),
            *cells(plain.lookups_ns, overlaid.lookups_ns),
        ]
        for column, times in by_column.items()
        for name, (plain, overlaid) in times.items()
    ]
    print_section(
        "Reads under overlays",
        f"{large_table(bench).rows:,} rows, plain and then with {MAX_OVERLAYS} overlays standing"
        f" over {MAX_OVERLAYS * SHARE_AN_OVERLAY:.0%} of them. {METHOD}",
    )
    compared = ["Under overlays", "Ratio"]
    print_table(["Column", "Engine", "Scan, ms", *compared, "Lookups, ms", *compared], rows)
    return [target for column, times in by_column.items() for target in judge(column, times)]
