"""What a reader's first search after a commit costs, over the same search straight afterwards."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median, quantiles

from harness import figures
from harness.bench import Bench
from harness.changes import Changes, changing
from harness.corpus import SEED
from harness.dataset import Dataset
from harness.driver import Driver
from harness.engines.varve import Varve
from harness.report import NS_PER_US, Target, figure, print_section, print_table
from harness.request import Request, count_request
from harness.rounds import sample_in_turns

TITLE = "The first search after a commit"
TARGET_US = 50
OPERATIONS: dict[str, Callable[[Changes], str]] = {
    "upsert": Changes.upsert,
    "delete": Changes.delete,
    "column update": Changes.update,
}


@dataclass(frozen=True)
class Sample:
    # The first search's time and the next one's.
    after_commit_ns: list[int]
    after_pause_ns: list[int]


def search_twice(reader: Driver, request: Request) -> list[int]:
    times, _ = reader.search([request], passes=2)
    return times[0]


def sample(changes: Changes, reader: Driver, request: Request, operation: str) -> Sample:
    """The request is asked beforehand, so that only the commit or the pause has cooled it."""
    search_twice(reader, request)
    start = time.monotonic()
    changes.commit([operation])
    pause_seconds = time.monotonic() - start
    after_commit_ns = search_twice(reader, request)
    time.sleep(pause_seconds)
    return Sample(after_commit_ns, search_twice(reader, request))


def sample_dataset(bench: Bench, varve: Varve, dataset: Dataset) -> dict[str, list[Sample]]:
    queries = [query for each in dataset.query_classes.values() for query in each]
    chance = random.Random(SEED)
    with changing(bench, varve, dataset) as (changes, reader):

        def sample_one(name: str) -> Sample:
            request = Request(chance.choice(queries))
            return sample(changes, reader, request, OPERATIONS[name](changes))

        samples = sample_in_turns(list(OPERATIONS), bench.rounds(full=500, quick=30), sample_one)
        checked = chance.sample(queries, bench.rounds(full=100, quick=20))
        changes.expect_answers(reader, [*map(Request, checked), *map(count_request, checked)])
    return samples


def extras_us(pairs_ns: list[list[int]]) -> list[float]:
    return [(first_ns - next_ns) / NS_PER_US for first_ns, next_ns in pairs_ns]


def commit_extras_us(samples: list[Sample]) -> list[float]:
    return extras_us([each.after_commit_ns for each in samples])


def table_row(case: str, samples: list[Sample]) -> list[str]:
    extras = commit_extras_us(samples)
    control_us = median(extras_us([each.after_pause_ns for each in samples]))
    next_us = median(each.after_commit_ns[1] for each in samples) / NS_PER_US
    p90_us = quantiles(extras, n=10)[-1]
    return [case, *(f"{us:,.1f}" for us in (next_us, median(extras), p90_us, control_us))]


def target_of(case: str, samples: list[Sample]) -> Target:
    extra_us = median(commit_extras_us(samples))
    goal = f"At most {TARGET_US} µs more than the next"
    return Target(f"{TITLE}: {case}", goal, f"{figure(extra_us)} µs", extra_us <= TARGET_US)


def measure(bench: Bench) -> list[Target]:
    if not bench.varve:
        return []
    by_case = {
        f"{dataset.name}, {name}": samples
        for dataset in bench.datasets
        for name, samples in sample_dataset(bench, bench.varve, dataset).items()
    }
    print_section(
        TITLE,
        "One process commits one operation, of each sort in turn, with the daemon's defaults."
        " Another, whose reader has no following thread, then takes a snapshot, finds a top 10 and"
        " releases it, twice running; the query is drawn from the classes. The control is the same"
        " difference after a pause as long as the commit. The target is judged by the median, with"
        " nothing taken off for the control.",
    )
    header = ["Commit", "The next search, µs", "The first, more by", "Its p90", "Control, more by"]
    print_table(header, [table_row(case, samples) for case, samples in by_case.items()])
    figures.record("samples", by_case)
    return [target_of(case, samples) for case, samples in by_case.items()]
