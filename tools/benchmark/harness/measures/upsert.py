"""One durable upsert, against FTS5 and the least that a durable write can cost here."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from statistics import median
from typing import BinaryIO

from harness import figures
from harness.bench import Bench
from harness.driver import Driver
from harness.engines.engine import Engine
from harness.engines.fts5 import Fts5
from harness.engines.varve import Varve
from harness.replacements import MARKER, Replacement, replacements
from harness.report import (
    Target,
    at_most,
    faster_than,
    median_and_p99,
    print_section,
    print_table,
    ratio,
)
from harness.rounds import in_turn

TITLE = "One durable upsert"
APPEND_BYTES = 4096
TARGET_TIMES_THE_APPEND = 2
UPSERTS_A_TURN = 20
# Engines whose commits take milliseconds stop early.
MOST_SECONDS_AN_ENGINE = 8


@dataclass
class Samples:
    upsert_ns: list[int] = field(default_factory=list)
    append_ns: list[int] = field(default_factory=list)


def timed_append(file: BinaryIO) -> int:
    block = os.urandom(APPEND_BYTES)
    start = time.perf_counter_ns()
    file.write(block)
    os.fdatasync(file.fileno())
    return time.perf_counter_ns() - start


@dataclass
class Writer:
    driver: Driver
    file: BinaryIO
    upcoming: Iterator[Replacement]
    upserts: int = 0
    samples: Samples = field(default_factory=Samples)

    def upsert(self) -> list[int]:
        self.upserts += UPSERTS_A_TURN
        return self.driver.upsert(
            [each.document() for each in islice(self.upcoming, UPSERTS_A_TURN)]
        )

    def take_turn(self) -> None:
        self.samples.upsert_ns += self.upsert()
        self.samples.append_ns += [timed_append(self.file) for _ in range(UPSERTS_A_TURN)]


@contextmanager
def warm_writer(bench: Bench, engine: Engine) -> Iterator[Writer]:
    with (
        bench.scratch_index(bench.merged_index(engine)) as index,
        engine.start() as driver,
        driver.opened(index),
        index.with_name("appended").open("ab", buffering=0) as file,
    ):
        writer = Writer(driver, file, replacements(bench.corpus))
        for _ in range(bench.rounds(full=15, quick=3) if engine.needs_warm_up else 1):
            writer.upsert()
        yield writer
        driver.expect_live_rows(len(bench.corpus))
        driver.expect_counts({MARKER: writer.upserts})


def sample(bench: Bench, engines: Sequence[Engine]) -> dict[str, Samples]:
    with ExitStack() as stack:
        writers = [stack.enter_context(warm_writer(bench, engine)) for engine in engines]
        deadline = time.monotonic() + MOST_SECONDS_AN_ENGINE * len(writers)
        for round_number in range(bench.rounds(full=100, quick=10)):
            for writer in in_turn(writers, round_number):
                writer.take_turn()
            if time.monotonic() > deadline:
                break
    return {writer.driver.name: writer.samples for writer in writers}


def groups(bench: Bench) -> list[list[Engine]]:
    """The slower engines go alone, so that no other pays for their long merges."""
    rivals: list[Engine] = [each for each in bench.engines if isinstance(each, Varve | Fts5)]
    return [rivals, *([engine] for engine in bench.engines if engine not in rivals)]


def targets_of(by_engine: dict[str, Samples]) -> Iterator[Target]:
    if varve := by_engine.get(Varve.name):
        upsert_ns = median(varve.upsert_ns)
        times = upsert_ns / median(varve.append_ns)
        yield at_most(TITLE, times, TARGET_TIMES_THE_APPEND, "a synced append")
        if fts5 := by_engine.get(Fts5.name):
            yield faster_than(TITLE, upsert_ns / median(fts5.upsert_ns), Fts5.name)


def measure(bench: Bench) -> list[Target]:
    by_engine = {
        name: each for group in groups(bench) for name, each in sample(bench, group).items()
    }
    rows = [
        [
            name,
            f"{len(samples.upsert_ns):,}",
            *median_and_p99(samples.upsert_ns),
            *median_and_p99(samples.append_ns),
            ratio(median(samples.upsert_ns), median(samples.append_ns)),
        ]
        for name, samples in by_engine.items()
    ]
    print_section(
        TITLE,
        f"Replace a document and commit, in turns of {UPSERTS_A_TURN} with a 4 KiB append and"
        " `fdatasync` on the same filesystem. Varve and FTS5 also take turns with each other."
        " FTS5 has a write-ahead log, which it syncs at each commit.",
    )
    header = ["Engine", "Upserts", "Median, µs", "p99, µs", "Append, µs", "Its p99, µs", "Ratio"]
    print_table(header, rows)
    figures.record("samples", by_engine)
    return list(targets_of(by_engine))
