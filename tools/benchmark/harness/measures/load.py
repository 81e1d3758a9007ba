"""From a JSON Lines file to a durable commit."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from statistics import median

from harness import figures
from harness.bench import Bench
from harness.dataset import Dataset
from harness.driver import Driver
from harness.engines.varve import Varve
from harness.files import disk_bytes
from harness.report import (
    BYTES_PER_MB,
    NS_PER_SECOND,
    Target,
    at_least,
    figure,
    print_section,
    print_table,
    ratio,
    spread,
)
from harness.rounds import sample_in_turns

TARGET_TIMES = 1.5

Drivers = Mapping[str, Driver]


@dataclass(frozen=True)
class Load:
    seconds: float
    disk_bytes: int


def load_once(bench: Bench, dataset: Dataset, drivers: Drivers, name: str) -> Load:
    driver = drivers[name]
    documents = dataset.documents_file(has_columns=False)
    with bench.scratch_index() as index:
        with driver.opened(index):
            took_ns = driver.load(documents)
            driver.expect_live_rows(dataset.rows)
        return Load(took_ns / NS_PER_SECOND, disk_bytes(index))


def measure_dataset(bench: Bench, dataset: Dataset, drivers: Drivers) -> Iterator[Target]:
    rounds = bench.rounds(full=5 if dataset is bench.gcide else 3, quick=1)
    loads = sample_in_turns(list(drivers), rounds, partial(load_once, bench, dataset, drivers))
    medians = {name: median(load.seconds for load in each) for name, each in loads.items()}
    varve_seconds = medians.get(Varve.name)
    rows = [
        [
            name,
            figure(seconds),
            spread([load.seconds for load in loads[name]]),
            figure(dataset.rows / seconds),
            ratio(seconds, varve_seconds) if varve_seconds else "",
            figure(loads[name][-1].disk_bytes / BYTES_PER_MB),
        ]
        for name, seconds in medians.items()
    ]
    title = f"Load of {dataset.name}"
    print_section(
        title,
        f"A JSON Lines file of keys and text to a durable commit; the median of {rounds}. Varve"
        " and FTS5 look each key up, and the others are told that it is new. FTS5 has one thread,"
        " and the other peers two that index.",
    )
    print_table(["Engine", "Seconds", "Range", "Rows/s", "Varve's speed over it", "MB"], rows)
    figures.record("loads", loads)
    peers = [name for name in medians if name != Varve.name]
    if varve_seconds and peers:
        best = min(peers, key=medians.__getitem__)
        times = medians[best] / varve_seconds
        yield at_least(title, times, TARGET_TIMES, f"the fastest peer's speed ({best})")


def measure(bench: Bench) -> list[Target]:
    with ExitStack() as stack:
        drivers = {engine.name: stack.enter_context(engine.start()) for engine in bench.engines}
        for engine in bench.engines:
            for _ in range(bench.rounds(full=2, quick=1) if engine.needs_warm_up else 0):
                load_once(bench, bench.gcide, drivers, engine.name)
        return [each for data in bench.datasets for each in measure_dataset(bench, data, drivers)]
