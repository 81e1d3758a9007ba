"""One-row commits from many clients at once, which share syncs, against those from one."""

from dataclasses import dataclass
from statistics import median

from harness.bench import Bench
from harness.engines.varve import Varve
from harness.report import (
    NS_PER_SECOND,
    Target,
    at_least,
    figure,
    print_section,
    print_table,
    spread,
)
from harness.revisions import Revision, expect_revised, write_revision
from harness.rounds import sample_in_turns

MANY_CLIENTS = 32
TITLE = f"One-row commits from {MANY_CLIENTS} clients"
TARGET_TIMES = 8


@dataclass(frozen=True)
class Run:
    commits_a_second: float
    commits_a_generation: float


def run(bench: Bench, varve: Varve, revision: Revision, clients: int) -> Run:
    with (
        bench.scratch_index(bench.merged_index(varve)) as index,
        varve.start_with_defaults() as driver,
        driver.opened(index),
    ):
        found = varve.probe("bench-clients", index, revision.file, str(clients))
        driver.settle()
        expect_revised(bench, driver, [revision])
    commits = len(revision.rows)
    return Run(commits * NS_PER_SECOND / found["ns"], commits / len(set(found["generations"])))


def measure(bench: Bench) -> list[Target]:
    if not (varve := bench.varve):
        return []
    rounds = bench.rounds(full=3, quick=1)
    revision = write_revision(bench, 0, batches=bench.rounds(full=20, quick=2))
    found = sample_in_turns(
        [1, MANY_CLIENTS], rounds, lambda clients: run(bench, varve, revision, clients)
    )
    rates = {clients: [each.commits_a_second for each in runs] for clients, runs in found.items()}
    rows = [
        [
            str(clients),
            figure(median(rates[clients])),
            spread(rates[clients]),
            figure(median(each.commits_a_generation for each in runs)),
        ]
        for clients, runs in found.items()
    ]
    print_section(
        TITLE,
        f"{len(revision.rows):,} durable upserts to random keys of the loaded corpus, from threads"
        f" that each have a connection; the median of {rounds}. Only generations that hold a"
        " commit are counted.",
    )
    print_table(["Clients", "Commits/s", "Range", "Commits a generation"], rows)
    times = median(rates[MANY_CLIENTS]) / median(rates[1])
    return [at_least(TITLE, times, TARGET_TIMES, "the rate of one")]
