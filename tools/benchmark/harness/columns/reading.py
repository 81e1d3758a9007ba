"""Times scans and lookups of a column on several indexes, which take turns."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from harness.bench import Bench
from harness.columns import model
from harness.columns.driver import ColumnDriver
from harness.columns.script import Script
from harness.columns.table import SAMPLE_SHARE, Column, Table
from harness.rounds import in_turn

READS_A_TURN = 3
METHOD = (
    "A scan is the count, least, greatest and (of numbers) exact sum of every row's value; lookups"
    f" are the same over the random {SAMPLE_SHARE:.0%} of rows that hold a word. One segment and"
    " one thread; medians. Every answer is checked."
)


@dataclass(frozen=True)
class Subject:
    """An open index, and the changes that it has had, if any."""

    driver: ColumnDriver
    table: Table
    column: Column
    script: Script | None = None

    def read_ns(self, sampled: bool) -> int:
        if self.script:
            expected = model.stats_after(self.script, sampled=sampled)
        else:
            expected = model.stats_before(self.table, self.column, sampled=sampled)
        return self.driver.timed_stats(self.column, sampled, expected)


@dataclass(frozen=True)
class ReadTimes:
    scan_ns: float
    lookups_ns: float


def warm_up(subject: Subject, seconds: float) -> None:
    """Reads its pages in, and then for so long that a JVM has compiled its loops."""
    subject.read_ns(sampled=False)
    subject.read_ns(sampled=True)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        subject.read_ns(sampled=False)
        subject.read_ns(sampled=True)


def time_reads(bench: Bench, subjects: Sequence[Subject]) -> dict[Subject, ReadTimes]:
    samples: dict[tuple[Subject, bool], list[int]] = defaultdict(list)
    for round_number in range(bench.rounds(full=7, quick=3)):
        for subject in in_turn(subjects, round_number):
            for sampled in (False, True):
                samples[subject, sampled] += [subject.read_ns(sampled) for _ in range(READS_A_TURN)]
    return {
        subject: ReadTimes(median(samples[subject, False]), median(samples[subject, True]))
        for subject in subjects
    }
