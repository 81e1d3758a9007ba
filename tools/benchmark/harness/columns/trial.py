"""One script on one engine: how long it took, and what was written."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from harness.bench import Bench
from harness.columns import model
from harness.columns.driver import ColumnDriver
from harness.columns.indexes import opened_copy
from harness.columns.script import Script
from harness.failure import BenchError
from harness.report import NS_PER_SECOND


@dataclass(frozen=True)
class Trial:
    script: Script
    max_overlays: int
    count_a_commit: int
    readers: int = 0
    # Counts of changes, short of the script's, after which a cost is taken too.
    pauses: Sequence[int] = ()


@dataclass(frozen=True)
class Cost:
    """Since the start of the trial."""

    count: int
    took_ns: int
    written_bytes: int
    # From the last commit until background work had ended.
    settling_ns: int
    queries: int

    @property
    def rate(self) -> float:
        return self.count * NS_PER_SECOND / self.took_ns

    @property
    def query_rate(self) -> float:
        return self.queries * NS_PER_SECOND / self.took_ns

    @property
    def bytes_each(self) -> float:
        return self.written_bytes / self.count


def apply(driver: ColumnDriver, trial: Trial, lines: range) -> tuple[int, int]:
    """The time, and the number of queries that were answered meanwhile."""
    driver.prepare(trial.script, lines)
    if not trial.readers:
        return driver.change(trial.script, trial.count_a_commit), 0
    answers = model.committed_answers(trial.script, trial.count_a_commit)
    driver.start_readers(trial.readers, trial.script.column)
    took_ns = driver.change(trial.script, trial.count_a_commit)
    return took_ns, driver.stop_readers(answers)


def run_trial(bench: Bench, driver: ColumnDriver, trial: Trial) -> list[Cost]:
    """A cost for each pause, and one for the whole."""
    costs = []
    took_ns = queries = 0
    with opened_copy(bench, driver, trial.script.table, trial.max_overlays):
        bytes_before = driver.written_bytes()
        for first, end in pairwise([0, *trial.pauses, trial.script.count]):
            stage_ns, stage_queries = apply(driver, trial, range(first, end))
            took_ns += stage_ns
            queries += stage_queries
            settling_ns = driver.settle()
            written_bytes = driver.written_bytes() - bytes_before
            costs.append(Cost(end, took_ns, written_bytes, settling_ns, queries))
        driver.expect_outcome(trial.script)
    if costs[-1].written_bytes == 0:
        raise BenchError(f"the kernel counts no bytes written to {bench.work}; is it on a disk?")
    return costs
