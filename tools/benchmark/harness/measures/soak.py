"""Minutes of upserts at full speed: the disk that they take, and what they do to a reader."""

import itertools
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness.bench import Bench
from harness.corpus import SEED
from harness.driver import Driver, Latencies
from harness.engines.varve import Varve
from harness.failure import expect
from harness.files import disk_bytes
from harness.query import TOP_HITS
from harness.report import (
    BYTES_PER_MB,
    BYTES_PER_MIB,
    NS_PER_US,
    Target,
    at_most,
    figure,
    print_section,
    print_table,
    progress,
    ratio,
)
from harness.request import Request
from harness.revisions import ROWS_A_COMMIT, Revision, expect_revised, write_revisions

TITLE = "Upserts at full speed"
TARGET_TIMES_THE_DISK = 3.5
# Four journals of the largest size.
JOURNAL_ALLOWANCE_MIB = 32
TARGET_TIMES_THE_P99 = 2
SAMPLE_SECONDS = 0.01


@dataclass(frozen=True)
class Churn:
    applied: list[Revision]
    seconds: float
    disk_samples: list[int]
    reading: Latencies


def read_for(bench: Bench, reader: Driver, seconds: float) -> Latencies:
    queries = list(bench.counts)
    random.Random(SEED).shuffle(queries)
    found = reader.search_for([Request(query) for query in queries], seconds)
    hits_a_pass = sum(min(count, TOP_HITS) for count in bench.counts.values())
    expect("The reader's hits", found.hits, found.passes * hits_a_pass)
    return found


def write_until(
    writer: Driver, revisions: list[Revision], is_over: Callable[[], bool]
) -> list[Revision]:
    applied = []
    for revision in itertools.cycle(revisions):
        writer.replace(revision.file, ROWS_A_COMMIT)
        applied.append(revision)
        if is_over():
            break
    return applied


def churn(
    bench: Bench, index: Path, writer: Driver, reader: Driver, revisions: list[Revision]
) -> Churn:
    """The writer outlasts the reader, so that every query meets the churn."""
    disk_samples = []
    with ThreadPoolExecutor(max_workers=2) as pool:
        start = time.monotonic()
        reading = pool.submit(read_for, bench, reader, bench.soak_seconds)
        writing = pool.submit(write_until, writer, revisions, reading.done)
        try:
            while wait([writing], SAMPLE_SECONDS).not_done:
                disk_samples.append(disk_bytes(index))
            return Churn(writing.result(), time.monotonic() - start, disk_samples, reading.result())
        except BaseException:
            # Or a failure, or Ctrl-C, would wait for the reader's time to run out.
            reader.process.kill()
            raise


def soak(bench: Bench, varve: Varve) -> tuple[Latencies, Churn, Latencies]:
    """Gives the reader's times on the idle index before and after too."""
    idle_seconds = bench.rounds(full=10, quick=1)
    # Several times the corpus, so that hardly a row is spared.
    revisions = write_revisions(bench, bench.rounds(full=40, quick=4), batches_a_file=25)
    with bench.scratch_index(bench.merged_index(varve)) as index:
        with (
            varve.start_with_defaults() as writer,
            writer.opened(index),
            varve.reading(index) as reader,
        ):
            reader.expect_counts(bench.counts)
            before = read_for(bench, reader, idle_seconds)
            progress(f"upserting for {bench.soak_seconds} s")
            during = churn(bench, index, writer, reader, revisions)
            writer.settle()
            after = read_for(bench, reader, idle_seconds)
            expect_revised(bench, reader, during.applied)
        varve.verify(index)
    return before, during, after


def print_writing(during: Churn, fresh_bytes: int) -> None:
    upserts = sum(len(each.rows) for each in during.applied)
    peak_bytes = max(during.disk_samples)
    sizes = (fresh_bytes, median(during.disk_samples), peak_bytes)
    row = [
        f"{upserts:,}",
        figure(upserts / during.seconds),
        f"{len(during.disk_samples):,}",
        *(figure(size / BYTES_PER_MB) for size in sizes),
        ratio(peak_bytes, fresh_bytes),
    ]
    header = ["Upserts", "Upserts/s", "Disk samples", "Fresh, MB", "Median, MB", "Peak, MB"]
    print_table([*header, "Peak / fresh"], [row])


def reading_row(name: str, found: Latencies, queries_a_pass: int) -> list[str]:
    times_ns = (found.median_ns, found.p99_ns, found.p999_ns, found.longest_ns)
    return [name, f"{found.passes * queries_a_pass:,}", *(figure(t / NS_PER_US) for t in times_ns)]


def disk_target(peak_bytes: int, fresh_bytes: int) -> Target:
    allowed_bytes = TARGET_TIMES_THE_DISK * fresh_bytes + JOURNAL_ALLOWANCE_MIB * BYTES_PER_MIB
    goal = (
        f"At most {TARGET_TIMES_THE_DISK} times a fresh index and {JOURNAL_ALLOWANCE_MIB} MiB:"
        f" {figure(allowed_bytes / BYTES_PER_MB)} MB"
    )
    found = f"{figure(peak_bytes / BYTES_PER_MB)} MB"
    return Target(f"{TITLE}: peak disk", goal, found, peak_bytes <= allowed_bytes)


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    fresh_bytes = disk_bytes(bench.merged_index(bench.varve))
    before, during, after = soak(bench, bench.varve)
    print_section(
        TITLE,
        f"{bench.soak_seconds} s of random keys of the loaded corpus, {ROWS_A_COMMIT:,} a commit,"
        " with the daemon's default settings. Another process asks for the top 10 of"
        f" {len(bench.counts)} queries in turn, without a pause, each on the newest snapshot.",
    )
    print_writing(during, fresh_bytes)
    readings = {"Idle, fresh": before, "Churning": during.reading, "Idle, afterwards": after}
    rows = [reading_row(name, found, len(bench.counts)) for name, found in readings.items()]
    print_table(["Index", "Queries", "Median, µs", "p99, µs", "p99.9, µs", "Longest, µs"], rows)
    times = during.reading.p99_ns / before.p99_ns
    return [
        disk_target(max(during.disk_samples), fresh_bytes),
        at_most(f"{TITLE}: a reader's p99", times, TARGET_TIMES_THE_P99, "that on the fresh index"),
    ]
