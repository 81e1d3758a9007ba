"""Dropping the deleted rows of one segment, durably."""

from contextlib import ExitStack
from statistics import median

from harness.bench import Bench
from harness.corpus import DELETED_SHARE
from harness.driver import Driver
from harness.engines.engine import Engine
from harness.engines.lucene import Lucene
from harness.engines.tantivy import Tantivy
from harness.engines.varve import Varve
from harness.report import (
    NS_PER_MS,
    Target,
    at_least,
    figure,
    print_section,
    print_table,
    progress,
    ratio,
    spread,
)
from harness.rounds import sample_in_turns

TITLE = f"Dropping {DELETED_SHARE:.0%} deleted rows"
TARGET_TIMES = 3


def io_backends(bench: Bench, varve: Varve) -> list[str]:
    """Left to itself, the daemon takes io_uring wherever the system allows it."""
    with bench.scratch_index() as index, varve.start() as driver, driver.opened(index):
        chosen = driver.io_backend()
    if chosen == "posix":
        progress("io_uring is not available here, so only the plain back end is measured")
        return ["posix"]
    return ["uring", "posix"]


def contenders(bench: Bench) -> dict[str, Engine]:
    """Varve comes first, on the back end that it would choose."""
    varves: dict[str, Engine] = {
        f"{Varve.name}, {backend}": Varve(bench.folders, backend)
        for backend in (io_backends(bench, bench.varve) if bench.varve else [])
    }
    return varves | {engine.name: engine for engine in bench.engines if engine is not bench.varve}


def compact_ms(bench: Bench, engine: Engine, driver: Driver) -> float:
    dead_rows = len(bench.corpus.deleted_rows)
    live_rows = len(bench.corpus) - dead_rows
    with bench.scratch_index(bench.merged_index(engine)) as index, driver.opened(index):
        driver.delete(bench.deleted_keys_file)
        driver.expect_one_segment(live_rows, dead_rows)
        took_ns = driver.compact()
        driver.expect_one_segment(live_rows, dead_rows=0)
        driver.expect_counts(bench.counts_after_deletes)
    return took_ns / NS_PER_MS


def run_rounds(bench: Bench, engines: dict[str, Engine], rounds: int) -> dict[str, list[float]]:
    with ExitStack() as stack:
        drivers = {name: stack.enter_context(engine.start()) for name, engine in engines.items()}
        for name, engine in engines.items():
            for _ in range(bench.rounds(full=3, quick=1) if engine.needs_warm_up else 0):
                compact_ms(bench, engine, drivers[name])
        return sample_in_turns(
            list(engines), rounds, lambda name: compact_ms(bench, engines[name], drivers[name])
        )


def measure(bench: Bench) -> list[Target]:
    rounds = bench.rounds(full=5, quick=1)
    engines = contenders(bench)
    samples = run_rounds(bench, engines, rounds)
    medians = {name: median(each) for name, each in samples.items()}
    varves = [name for name, engine in engines.items() if isinstance(engine, Varve)]
    rows = [
        [name, figure(ms), spread(samples[name]), *(ratio(medians[each], ms) for each in varves)]
        for name, ms in medians.items()
    ]
    print_section(
        TITLE, f"Scattered; from one segment to one, durable; a warm cache; the median of {rounds}."
    )
    print_table(["Engine", "ms", "Range", *(f"{name} / its time" for name in varves)], rows)
    return [
        at_least(
            f"{TITLE} ({name})", medians[peer] / medians[name], TARGET_TIMES, f"{peer}'s speed"
        )
        for name in varves
        for peer in (Lucene.name, Tantivy.name)
        if peer in medians
    ]
