"""Many reader processes on one index: their total throughput, and the memory of each."""

import random
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median

from harness import figures
from harness.bench import Bench
from harness.corpus import SEED
from harness.dataset import Dataset
from harness.engines.varve import Varve
from harness.failure import expect
from harness.machine import proc_kib
from harness.process import DriverProcess
from harness.report import (
    KIB_PER_MIB,
    NS_PER_MS,
    NS_PER_SECOND,
    Target,
    at_least,
    figure,
    print_section,
    print_table,
    spread,
)
from harness.rounds import sample_in_turns
from harness.search.kinds import TOP_10
from harness.search.workload import Workload

FEW = 2
MANY = 256
TARGET_SHARE = 0.9
TARGET_KIB = KIB_PER_MIB
# Time for every reader to get its command before they all start.
LEAD_NS = 500 * NS_PER_MS


@dataclass(frozen=True)
class Reader:
    process: DriverProcess
    # Each query's number of hits, in an order of this reader's own.
    hits: dict[str, int]

    def expect_hits(self, answered: int, found: int) -> None:
        passes, rest = divmod(answered, len(self.hits))
        expected = passes * sum(self.hits.values()) + sum(islice(self.hits.values(), rest))
        expect(f"{self.process.name}'s hits", found, expected)

    def private_kib(self) -> int:
        """Clean pages of files are left out, since any other reader would share them."""
        rollup = Path(f"/proc/{self.process.process.pid}/smaps_rollup")
        return max(proc_kib(rollup, "Private_Dirty"), proc_kib(rollup, "Anonymous"))


@dataclass(frozen=True)
class Run:
    # By the number of readers at work.
    queries_a_second: dict[int, list[float]]
    private_kib: list[int]


def hits_by_query(bench: Bench, dataset: Dataset) -> dict[str, int]:
    workload = Workload(dataset, TOP_10, bench.quick)
    requests = [request for name in dataset.query_classes for request in workload.sets[name]]
    return {request.text: workload.tally([request]) for request in requests}


def start_readers(
    bench: Bench, index: Path, hits: dict[str, int], stack: ExitStack
) -> list[Reader]:
    chance = random.Random(SEED)
    readers = []
    for number in range(MANY):
        command = [bench.folders.program("bench-reader")]
        process = stack.enter_context(DriverProcess(f"Reader {number}", command))
        process.ask("open", index)
        reader = Reader(process, dict(chance.sample(list(hits.items()), len(hits))))
        reader.expect_hits(len(hits), int(process.ask("warm-up", *reader.hits)))
        readers.append(reader)
    return readers


def throughput(readers: list[Reader], seconds: int) -> float:
    start_ns = time.monotonic_ns() + LEAD_NS
    end_ns = start_ns + round(seconds * NS_PER_SECOND)
    for reader in readers:
        reader.process.send("search-between", start_ns, end_ns, *reader.hits)
    total = 0
    for reader in readers:
        answered, hits = reader.process.receive_numbers()
        reader.expect_hits(answered, hits)
        total += answered
    return total / seconds


def run_dataset(bench: Bench, varve: Varve, dataset: Dataset) -> Run:
    index = bench.merged_index(varve, dataset, has_columns=True)
    seconds = bench.rounds(full=4, quick=1)
    with ExitStack() as stack:
        readers = start_readers(bench, index, hits_by_query(bench, dataset), stack)
        rates = sample_in_turns(
            [FEW, MANY],
            bench.rounds(full=5, quick=1),
            lambda count: throughput(readers[:count], seconds),
        )
        return Run(rates, [reader.private_kib() for reader in readers])


def table_row(name: str, run: Run) -> list[str]:
    row = [name]
    for rates in run.queries_a_second.values():
        row += [figure(median(rates)), spread(rates)]
    return [*row, f"{median(run.private_kib):,.0f}", f"{max(run.private_kib):,}"]


def targets_of(name: str, run: Run) -> Iterator[Target]:
    title = f"{MANY} readers, on {name}"
    share = median(run.queries_a_second[MANY]) / median(run.queries_a_second[FEW])
    yield at_least(title, share, TARGET_SHARE, f"the throughput of {FEW}")
    kib = max(run.private_kib)
    yield Target(title, "Under 1 MiB private each", f"{kib:,} KiB", kib < TARGET_KIB)


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    runs = {dataset.name: run_dataset(bench, bench.varve, dataset) for dataset in bench.datasets}
    print_section(
        f"{MANY} reader processes",
        "Each goes round the classes' queries in an order of its own, for a top 10 from the newest"
        f" snapshot. Turns of {FEW} at work alternate with turns of all, and only the queries that"
        " end within a turn count. Memory is that of a whole process at the end, once it has asked"
        " every query and fetched documents too: the greater of Private_Dirty and Anonymous.",
    )
    rates = [cell for count in (FEW, MANY) for cell in (f"Queries/s of {count}", "Range")]
    header = ["Corpus", *rates, "Private, KiB", "The most"]
    print_table(header, [table_row(name, run) for name, run in runs.items()])
    figures.record("runs", runs)
    return [target for name, run in runs.items() for target in targets_of(name, run)]
