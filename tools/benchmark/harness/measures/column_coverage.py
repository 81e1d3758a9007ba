"""What the threshold for a dense fold trades: read time against the rows that overlays cover.

The daemon folds overlays that pass its threshold. So the last commit alone passes it, and the reads
use the snapshot that was taken straight after that commit, before the fold could end.
"""

from harness.bench import Bench
from harness.columns.arms import MAX_OVERLAYS, Operation
from harness.columns.indexes import opened_copy, start_driver
from harness.columns.reading import METHOD, Subject, time_reads, warm_up
from harness.columns.script import Script, script_of
from harness.columns.table import COLUMNS, Column, large_table
from harness.engines.varve import Varve
from harness.report import NS_PER_MS, Target, figure, print_section, print_table, ratio

COVERAGES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
# What all but the last overlay cover at most; it must be below the daemon's threshold.
MOST_EARLY_COVERAGE = 0.28


def stack_overlays(subject: Subject, script: Script) -> None:
    early = MAX_OVERLAYS - 1
    most_each = int(script.table.rows * MOST_EARLY_COVERAGE / early)
    each = min(script.count // MAX_OVERLAYS, most_each)
    subject.driver.prepare(script, range(early * each))
    subject.driver.change(script, each)
    subject.driver.prepare(script, range(early * each, script.count))
    subject.driver.change(script, script.count)
    subject.driver.settle(refresh=False)


def coverage_row(bench: Bench, varve: Varve, plain: Subject, coverage: float) -> list[str]:
    table, column = plain.table, plain.column
    script = script_of(table, Operation.UPDATE, column, round(table.rows * coverage))
    with start_driver(varve) as driver, opened_copy(bench, driver, table, MAX_OVERLAYS):
        overlaid = Subject(driver, table, column, script)
        stack_overlays(overlaid, script)
        warm_up(overlaid, seconds=0)
        times = time_reads(bench, [plain, overlaid])
        overlays = driver.overlays(column)
    return [
        column.title,
        f"{coverage:.0%}",
        str(overlays) if overlays == MAX_OVERLAYS else f"**{overlays}: folded too soon**",
        *cells(times[overlaid].scan_ns, times[plain].scan_ns),
        *cells(times[overlaid].lookups_ns, times[plain].lookups_ns),
    ]


def cells(ns: float, plain_ns: float) -> list[str]:
    return [figure(ns / NS_PER_MS), ratio(ns, plain_ns)]


def column_rows(bench: Bench, varve: Varve, column: Column) -> list[list[str]]:
    table = large_table(bench)
    with start_driver(varve) as driver, opened_copy(bench, driver, table, MAX_OVERLAYS):
        plain = Subject(driver, table, column)
        warm_up(plain, seconds=0)
        times = time_reads(bench, [plain])[plain]
        both = [cell for ns in (times.scan_ns, times.lookups_ns) for cell in cells(ns, ns)]
        rows = [coverage_row(bench, varve, plain, coverage) for coverage in COVERAGES]
    return [[column.title, "0%", "0", *both], *rows]


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    rows = [row for column in COLUMNS for row in column_rows(bench, bench.varve, column)]
    print_section(
        "Reads against the coverage of overlays",
        f"Varve on {large_table(bench).rows:,} rows. The overlays are of one size up to a coverage"
        f" of {MOST_EARLY_COVERAGE:.0%}; the newest holds the rest, and a snapshot keeps them all"
        f" past their fold. Each ratio is to a plain column, read in turns with it. {METHOD}",
    )
    print_table(
        ["Column", "Coverage", "Overlays", "Scan, ms", "Ratio", "Lookups, ms", "Ratio"], rows
    )
    return []
