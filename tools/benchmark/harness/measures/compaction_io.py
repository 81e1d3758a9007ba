"""Compaction through each of the daemon's back ends, with a warm and a cold page cache."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness.bench import Bench
from harness.engines.varve import Varve
from harness.failure import expect
from harness.machine import read_bytes
from harness.measures.compaction import TITLE, io_backends
from harness.page_cache import cached_bytes, evict
from harness.report import (
    BYTES_PER_MB,
    NS_PER_MS,
    Target,
    figure,
    print_section,
    print_table,
    ratio,
    spread,
)
from harness.rounds import sample_in_turns


@dataclass(frozen=True)
class Setting:
    backend: str
    cold: bool


@dataclass(frozen=True)
class Run:
    ms: float
    cached_mb: float
    read_mb: float


def run(bench: Bench, source: Path, setting: Setting) -> Run:
    dead_rows = len(bench.corpus.deleted_rows)
    live_rows = len(bench.corpus) - dead_rows
    varve = Varve(bench.folders, setting.backend)
    with bench.scratch_index(source) as index, varve.start() as driver:
        if setting.cold:
            evict(index)
        with driver.opened(index):
            driver.settle()
            expect("The daemon's back end", driver.io_backend(), setting.backend)
            driver.expect_one_segment(live_rows, dead_rows)
            cached = cached_bytes(index)
            read_before = read_bytes(driver.daemon_pid)
            took_ns = driver.compact()
            read = read_bytes(driver.daemon_pid) - read_before
            driver.expect_one_segment(live_rows, dead_rows=0)
            driver.expect_counts(bench.counts_after_deletes)
    return Run(took_ns / NS_PER_MS, cached / BYTES_PER_MB, read / BYTES_PER_MB)


def row_of(setting: Setting, found: dict[Setting, list[Run]]) -> list[str]:
    times = [each.ms for each in found[setting]]
    plain_times = [each.ms for each in found[Setting("posix", setting.cold)]]
    return [
        "Cold" if setting.cold else "Warm",
        setting.backend,
        figure(median(times)),
        spread(times),
        ratio(median(times), median(plain_times)),
        figure(median(each.cached_mb for each in found[setting])),
        figure(median(each.read_mb for each in found[setting])),
    ]


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    rounds = bench.rounds(full=7, quick=1)
    backends = io_backends(bench, bench.varve)
    settings = [Setting(backend, cold) for cold in (False, True) for backend in backends]
    with bench.scratch_index(bench.merged_index(bench.varve)) as source:
        with bench.varve.start() as driver, driver.opened(source):
            driver.delete(bench.deleted_keys_file)
            driver.settle()
        found = sample_in_turns(settings, rounds, lambda setting: run(bench, source, setting))
    print_section(
        f"{TITLE}, by back end",
        f"A new daemon each time; the median of {rounds}. For a cold cache every page of the index"
        " is evicted first, so what is cached is what the daemon read as it started.",
    )
    header = ["Cache", "Back end", "ms", "Range", "Over posix", "Cached before, MB", "Read, MB"]
    print_table(header, [row_of(setting, found) for setting in settings])
    return []
