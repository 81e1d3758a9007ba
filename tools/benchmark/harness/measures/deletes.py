"""A commit of a few deletes, and whether its time grows with the index."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness.bench import Bench
from harness.columns.indexes import loaded_index
from harness.columns.table import SAMPLE_WORD, Table, key_of, large_table, table_of
from harness.columns.varve import VarveColumns
from harness.corpus import SEED
from harness.driver import Driver
from harness.engines.varve import Varve
from harness.report import Target, at_most, median_and_p99, print_section, print_table
from harness.rounds import sample_in_turns

DELETES_A_COMMIT = 64
TITLE = f"A commit of {DELETES_A_COMMIT} deletes"
TARGET_TIMES = 1.5
SMALL_ROWS = 50_000
QUICK_SMALL_ROWS = 10_000
# Enough that most of the folds which a turn causes fall on its own commits.
COMMITS_A_TURN = 16


@dataclass(eq=False)
class Deleter:
    table: Table
    driver: Driver
    doomed_rows: list[int]
    deleted: int = 0

    def commit(self) -> int:
        rows = self.doomed_rows[self.deleted : self.deleted + DELETES_A_COMMIT]
        self.deleted += DELETES_A_COMMIT
        return self.driver.delete_keys(map(key_of, rows))

    def take_turn(self) -> list[int]:
        return [self.commit() for _ in range(COMMITS_A_TURN)]


def index_of(bench: Bench, varve: Varve, table: Table) -> Path:
    with VarveColumns(varve) as driver:
        return loaded_index(bench, driver, table)


@contextmanager
def deleting(bench: Bench, varve: Varve, table: Table, rows: list[int]) -> Iterator[Deleter]:
    with (
        bench.scratch_index(index_of(bench, varve, table), linked=True) as index,
        varve.start() as driver,
        driver.opened(index),
    ):
        yield Deleter(table, driver, rows)
        driver.settle()
        driver.expect_one_segment(table.rows - len(rows), len(rows))
        driver.expect_counts({SAMPLE_WORD: len(table.sample.difference(rows))})


def run_round(
    bench: Bench, varve: Varve, tables: list[Table], chance: random.Random
) -> dict[Table, list[int]]:
    """On fresh copies, since more commits would leave little of the small index."""
    turns = bench.rounds(full=10, quick=2)
    count = (1 + turns) * COMMITS_A_TURN * DELETES_A_COMMIT
    with ExitStack() as stack:
        deleters = []
        for table in tables:
            rows = chance.sample(range(table.rows), count)
            deleters.append(stack.enter_context(deleting(bench, varve, table, rows)))
        # Not timed: it opens the index, and maps its keys.
        sample_in_turns(deleters, 1, Deleter.take_turn)
        found = sample_in_turns(deleters, turns, Deleter.take_turn)
    return {each.table: [ns for turn in found[each] for ns in turn] for each in deleters}


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    small = table_of(bench.corpus, bench.work, QUICK_SMALL_ROWS if bench.quick else SMALL_ROWS)
    large = large_table(bench)
    chance = random.Random(SEED)
    times_ns: dict[Table, list[int]] = {small: [], large: []}
    for _ in range(bench.rounds(full=5, quick=1)):
        for table, found in run_round(bench, bench.varve, list(times_ns), chance).items():
            times_ns[table] += found
    rows = [
        [f"{table.rows:,}", f"{len(each):,}", *median_and_p99(each)]
        for table, each in times_ns.items()
    ]
    print_section(
        TITLE,
        "Random live keys of one segment of short rows, durably. The two indexes take turns of"
        f" {COMMITS_A_TURN} commits, and masks are folded meanwhile.",
    )
    print_table(["Rows", "Commits", "Median, µs", "p99, µs"], rows)
    times = median(times_ns[large]) / median(times_ns[small])
    title = f"{TITLE}, on {large.rows:,} rows"
    return [at_most(title, times, TARGET_TIMES, f"as long as on {small.rows:,}")]
