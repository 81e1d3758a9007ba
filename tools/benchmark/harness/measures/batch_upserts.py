"""Upserts a second in large commits, with the merging that they cause."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median

from harness.bench import Bench
from harness.driver import Driver, Shape
from harness.engines.engine import Engine
from harness.engines.varve import Varve
from harness.failure import BenchError
from harness.report import (
    NS_PER_SECOND,
    Target,
    at_least,
    figure,
    print_section,
    print_table,
    ratio,
    spread,
)
from harness.revisions import ROWS_A_COMMIT, Revision, expect_revised, write_revisions
from harness.rounds import sample_in_turns

TITLE = f"Upserts, {ROWS_A_COMMIT:,} a commit"
TARGET_TIMES = 5


@dataclass(frozen=True)
class Contender:
    engine: Engine
    driver: Driver
    threads: int | None


@dataclass(frozen=True)
class Run:
    rows_a_second: float
    shape: Shape


def run(bench: Bench, contender: Contender, revisions: Sequence[Revision]) -> Run:
    driver = contender.driver
    with bench.scratch_index(bench.merged_index(contender.engine)) as index, driver.opened(index):
        if contender.threads:
            driver.use_threads(contender.threads)
        took_ns = sum(driver.replace(each.file, ROWS_A_COMMIT) for each in revisions)
        took_ns += driver.settle()
        expect_revised(bench, driver, revisions)
        shape = driver.shape()
    upserts = sum(len(each.rows) for each in revisions)
    commits = upserts // ROWS_A_COMMIT
    if shape.segments is not None and shape.segments > commits:
        raise BenchError(f"{driver.name} has not merged: {commits} commits left {shape}")
    return Run(upserts * NS_PER_SECOND / took_ns, shape)


def at_its_best(bench: Bench, engine: Engine, driver: Driver, trial: list[Revision]) -> Contender:
    """A second thread indexes sooner, but makes a second segment to sync and merge."""
    choices = [Contender(engine, driver, threads) for threads in engine.thread_choices]
    if not choices:
        return Contender(engine, driver, None)
    if engine.needs_warm_up:
        run(bench, choices[0], trial)
    return max(choices, key=lambda choice: run(bench, choice, trial).rows_a_second)


def run_rounds(bench: Bench, revisions: list[Revision], rounds: int) -> dict[Contender, list[Run]]:
    with ExitStack() as stack:
        contenders = []
        for engine in bench.engines:
            driver = stack.enter_context(engine.start_with_defaults())
            contenders.append(at_its_best(bench, engine, driver, revisions[:1]))
        return sample_in_turns(contenders, rounds, lambda each: run(bench, each, revisions))


def median_rate(runs: list[Run]) -> float:
    return median(each.rows_a_second for each in runs)


def row_of(contender: Contender, runs: list[Run], varve_rate: float | None) -> list[str]:
    shape = runs[-1].shape
    counts = (contender.threads, shape.segments, shape.dead_rows)
    return [
        contender.engine.name,
        figure(median_rate(runs)),
        spread([each.rows_a_second for each in runs]),
        ratio(varve_rate, median_rate(runs)) if varve_rate else "",
        *("" if count is None else f"{count:,}" for count in counts),
    ]


def measure(bench: Bench) -> list[Target]:
    rounds = bench.rounds(full=3, quick=1)
    files = bench.rounds(full=5, quick=1)
    revisions = write_revisions(bench, files, batches_a_file=bench.rounds(full=30, quick=20))
    found = run_rounds(bench, revisions, rounds)
    rates = {each.engine.name: median_rate(runs) for each, runs in found.items()}
    varve_rate = rates.pop(Varve.name, None)
    print_section(
        TITLE,
        f"{sum(len(each.rows) for each in revisions):,} upserts to random keys of the loaded"
        " corpus, timed until the merges that they began have ended; the median of"
        f" {rounds}. A peer has the number of indexing threads that was faster in a trial.",
    )
    header = ["Engine", "Upserts/s", "Range", "Varve's rate / its", "Threads"]
    rows = [row_of(each, runs, varve_rate) for each, runs in found.items()]
    print_table([*header, "Segments left", "Dead rows left"], rows)
    if not varve_rate or not rates:
        return []
    best = max(rates, key=lambda name: rates[name])
    return [at_least(TITLE, varve_rate / rates[best], TARGET_TIMES, f"the best peer ({best})")]
