"""From a JSON Lines file to a durable commit, and the size of the result."""

from collections import defaultdict
from contextlib import ExitStack
from statistics import median

from harness.bench import Bench
from harness.driver import Driver
from harness.engines.lucene import Lucene
from harness.engines.varve import Varve
from harness.files import disk_bytes
from harness.report import (
    BYTES_PER_MB,
    NS_PER_SECOND,
    Target,
    figure,
    print_section,
    print_table,
    ratio,
    spread,
)
from harness.rounds import in_turn


def load_once(bench: Bench, driver: Driver) -> tuple[float, int]:
    """Seconds, and bytes on disk."""
    with bench.scratch_index() as index:
        with driver.opened(index):
            took_ns = driver.load(bench.documents_file)
            driver.expect_live_rows(len(bench.corpus))
        return took_ns / NS_PER_SECOND, disk_bytes(index)


def run_rounds(bench: Bench, rounds: int) -> tuple[dict[str, list[float]], dict[str, int]]:
    seconds = defaultdict(list)
    sizes = {}
    with ExitStack() as stack:
        drivers = {engine: stack.enter_context(engine.start()) for engine in bench.engines}
        for engine, driver in drivers.items():
            for _ in range(bench.rounds(full=2, quick=1) if engine.needs_warm_up else 0):
                load_once(bench, driver)
        for round_number in range(rounds):
            for engine in in_turn(bench.engines, round_number):
                took, sizes[engine.name] = load_once(bench, drivers[engine])
                seconds[engine.name].append(took)
    return dict(seconds), sizes


def measure(bench: Bench) -> list[Target]:
    rounds = bench.rounds(full=5, quick=1)
    seconds, sizes = run_rounds(bench, rounds)
    medians = {name: median(samples) for name, samples in seconds.items()}
    rows = [
        [
            engine.name,
            figure(medians[engine.name]),
            spread(seconds[engine.name]),
            figure(len(bench.corpus) / medians[engine.name]),
            ratio(medians[Varve.name], medians[engine.name]) if bench.varve else "",
            figure(sizes[engine.name] / BYTES_PER_MB),
            figure(disk_bytes(bench.merged_index(engine)) / BYTES_PER_MB),
        ]
        for engine in bench.engines
    ]
    print_section("Load", f"A JSON Lines file to a durable commit; the median of {rounds}.")
    header = ["Engine", "Seconds", "Range", "Rows/s", "Varve's time / its", "MB", "MB, merged"]
    print_table(header, rows)
    if Varve.name not in medians or Lucene.name not in medians:
        return []
    share = medians[Varve.name] / medians[Lucene.name]
    return [Target("Load", "As fast as Lucene", f"{share:.2f} of its time", share <= 1)]
