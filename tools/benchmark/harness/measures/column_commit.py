"""What a commit of one value writes, and whether that grows with the index."""

from harness.bench import Bench
from harness.columns.arms import DENSE, OVERLAY, Arm
from harness.columns.driver import ColumnDriver
from harness.columns.indexes import column_engines, start_driver
from harness.columns.script import script_of
from harness.columns.table import NUMBER, SMALL_TABLE_DIVISOR, Table, large_table, small_table
from harness.columns.trial import Trial, run_trial
from harness.engines.varve import Varve
from harness.report import Target, figure, print_section, print_table, ratio

TITLE = "Bytes for a one-value commit"
# Enough overlays that several folds are among the costs.
COMMITS = {DENSE: 3, OVERLAY: 50}
TARGET_TIMES = 1.2


def bytes_a_commit(bench: Bench, driver: ColumnDriver, arm: Arm, table: Table) -> float:
    script = script_of(table, arm.operation, NUMBER, COMMITS[arm])
    return run_trial(bench, driver, Trial(script, arm.max_overlays, count_a_commit=1))[
        -1
    ].bytes_each


def measure(bench: Bench) -> list[Target]:
    tables = (small_table(bench), large_table(bench))
    found = {}
    for engine in column_engines(bench):
        with start_driver(engine) as driver:
            for arm in (arm for arm in COMMITS if arm.name in bench.arms):
                found[engine.name, arm] = [
                    bytes_a_commit(bench, driver, arm, each) for each in tables
                ]
    if not found:
        return []
    rows = [
        [name, arm.title, str(COMMITS[arm]), figure(small), figure(large), ratio(large, small)]
        for (name, arm), (small, large) in found.items()
    ]
    print_section(TITLE, f"Of the {NUMBER.title}: the mean, with all background work counted.")
    sizes = [f"On {table.rows:,} rows" for table in tables]
    print_table(["Engine", "Arm", "Commits", *sizes, "Ratio"], rows)
    if (Varve.name, OVERLAY) not in found:
        return []
    small, large = found[Varve.name, OVERLAY]
    title = f"{TITLE}, at {SMALL_TABLE_DIVISOR} times the rows"
    times = large / small
    return [
        Target(title, f"At most {TARGET_TIMES} times", f"{times:.2f} times", times <= TARGET_TIMES)
    ]
