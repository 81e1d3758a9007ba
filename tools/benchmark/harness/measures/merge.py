"""Rewrites that can copy whole blocks, against copying their input files."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness.bench import Bench
from harness.corpus import key_of
from harness.driver import Driver
from harness.engines.varve import Varve, output_of
from harness.failure import BenchError, expect
from harness.files import write_lines
from harness.query import Counts
from harness.report import (
    BYTES_PER_MB,
    NS_PER_MS,
    Target,
    at_most,
    figure,
    print_section,
    print_table,
    ratio,
    spread,
)
from harness.rounds import sample_in_turns

TARGET_TIMES = 4
# Too few for the daemon to merge them unasked.
PARTS = 4
DROPPED_SHARE = 0.25


@dataclass(frozen=True)
class Case:
    title: str
    index: Path
    segment_files: list[Path]
    dead_rows: int
    counts: Counts


def segment_files(index: Path, driver: Driver) -> list[Path]:
    """Journals are left out: they are mostly reserved space, and would slow the copy."""
    driver.settle()
    files = sorted(index.glob("*.artifact"))
    expect("Artifact files, one for each segment", len(files), driver.shape().segments)
    return files


def plain_merge(bench: Bench, varve: Varve, index: Path) -> Case:
    documents = list(bench.corpus.documents())
    with varve.start() as driver, driver.opened(index):
        for part in range(PARTS):
            lines = documents[len(documents) * part // PARTS : len(documents) * (part + 1) // PARTS]
            driver.load(write_lines(index.with_name("part.jsonl"), lines))
        files = segment_files(index, driver)
    if len(files) < 2:
        raise BenchError(f"{PARTS} loads left nothing to merge")
    return Case(f"Merging {len(files)} segments", index, files, 0, bench.counts)


def contiguous_drop(bench: Bench, varve: Varve, index: Path) -> Case:
    """From the middle, so that the rows after the gap are renumbered."""
    count = round(len(bench.corpus) * DROPPED_SHARE)
    first = (len(bench.corpus) - count) // 2
    rows = range(first, first + count)
    with varve.start() as driver, driver.opened(index):
        driver.delete(write_lines(index.with_name("keys.txt"), map(key_of, rows)))
        files = segment_files(index, driver)
        driver.expect_one_segment(len(bench.corpus) - count, count)
    title = f"Dropping a contiguous {DROPPED_SHARE:.0%}"
    return Case(title, index, files, count, bench.counts_without(frozenset(rows)))


def rewrite_ms(bench: Bench, varve: Varve, case: Case) -> float:
    with bench.scratch_index(case.index) as index, varve.start() as driver, driver.opened(index):
        driver.settle()
        expect("Segments to rewrite", driver.shape().segments, len(case.segment_files))
        os.sync()
        took_ns = driver.compact() if case.dead_rows else driver.merge()
        driver.expect_one_segment(len(bench.corpus) - case.dead_rows, dead_rows=0)
        driver.expect_counts(case.counts)
    return took_ns / NS_PER_MS


def copy_ms(bench: Bench, case: Case) -> float:
    with bench.scratch_index() as folder:
        folder.mkdir()
        copies = [folder / file.name for file in case.segment_files]
        # Or this sync would pay for removing the last round's files.
        os.sync()
        start_ns = time.perf_counter_ns()
        output_of(Path("cp"), "--reflink=never", *case.segment_files, folder)
        output_of(Path("sync"), *copies, folder)
        return (time.perf_counter_ns() - start_ns) / NS_PER_MS


def compare(bench: Bench, varve: Varve, case: Case, rounds: int) -> tuple[list[str], Target]:
    steps = [lambda: rewrite_ms(bench, varve, case), lambda: copy_ms(bench, case)]
    rewrites, copies = sample_in_turns(steps, rounds, lambda step: step()).values()
    row = [
        case.title,
        figure(sum(file.stat().st_size for file in case.segment_files) / BYTES_PER_MB),
        figure(median(rewrites)),
        spread(rewrites),
        figure(median(copies)),
        spread(copies),
        ratio(median(rewrites), median(copies)),
    ]
    times = median(rewrites) / median(copies)
    return row, at_most(case.title, times, TARGET_TIMES, "`cp` and `sync`")


def measure(bench: Bench) -> list[Target]:
    if not (varve := bench.varve):
        return []
    rounds = bench.rounds(full=9, quick=1)
    with bench.scratch_index() as empty, bench.scratch_index(bench.merged_index(varve)) as merged:
        cases = [plain_merge(bench, varve, empty), contiguous_drop(bench, varve, merged)]
        found = [compare(bench, varve, case, rounds) for case in cases]
    print_section(
        "Rewriting against copying",
        "The corpus to one segment, durable, in turns with `cp` and `sync` of the segments' files;"
        f" a warm cache; the median of {rounds}.",
    )
    header = ["Work", "Input, MB", "ms", "Range", "`cp` and `sync`, ms", "Its range", "Ratio"]
    print_table(header, [row for row, _ in found])
    return [target for _, target in found]
