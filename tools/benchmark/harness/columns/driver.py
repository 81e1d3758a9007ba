"""The commands of a driver that holds a table, and their replies.

open DIR SETTINGS       nothing; creates a missing index
close                   nothing
load FILE ROWS          nothing, once the rows are committed and in one segment
prepare FILE FIRST N    nothing, once N lines are in memory, in the form that the engine takes
change OPERATION N      the time to apply those lines, with a durable commit after each N and
                        at the end. A refresh follows at once
refresh                 nothing; the next two commands see the commit that is newest now
stats COLUMN [WORD]     the time, then the count, least, greatest and sum, over all live rows
                        or those that hold the word
get KEY...              for each, JSON that holds its columns, or null
start-readers N COLUMN WORD
                        nothing; N threads repeat that `stats` on the newest commit
stop-readers            the number of their queries, then "COUNT SUM" for each commit seen
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.columns import model
from harness.columns.script import Script
from harness.columns.table import COLUMNS, SAMPLE_WORD, Column, Table
from harness.failure import BenchError, expect
from harness.process import DriverProcess


class ColumnDriver(DriverProcess, ABC):
    @abstractmethod
    @contextmanager
    def opened(self, index: Path, max_overlays: int) -> Iterator[None]: ...

    @abstractmethod
    def settle(self, refresh: bool = True) -> int:
        """Waits until background work has ended, and returns how long it took."""

    @abstractmethod
    def written_bytes(self) -> int:
        """By the process that writes the index, since it began."""

    @abstractmethod
    def overlays(self, column: Column) -> int:
        """In the first segment, as of the last refresh."""

    def load(self, table: Table) -> None:
        self.ask("load", table.file, table.rows)

    def prepare(self, script: Script, lines: range) -> None:
        self.ask("prepare", script.file, lines.start, len(lines))

    def change(self, script: Script, count_a_commit: int) -> int:
        return int(self.ask("change", script.operation, count_a_commit))

    def timed_stats(self, column: Column, sampled: bool, expected: model.Stats) -> int:
        words = [SAMPLE_WORD] if sampled else []
        took_ns, count, *figures = self.ask("stats", column.name, *words).split("\t")
        found = model.Stats(int(count), *figures)
        expect(f"{self.name}'s stats of the {column.title}", found, expected)
        return int(took_ns)

    def expect_outcome(self, script: Script) -> None:
        """A column of bytes has no sum, so single rows are checked too."""
        self.timed_stats(script.column, False, model.stats_after(script, sampled=False))
        rows = model.some_rows_after(script)
        for key, line in zip(rows, self.ask("get", *rows).split("\t"), strict=True):
            document = json.loads(line)
            found = document and {column.name: document.get(column.name) for column in COLUMNS}
            expect(f"{self.name}'s {key}", found, rows[key])

    def start_readers(self, count: int, column: Column) -> None:
        self.ask("start-readers", count, column.name, SAMPLE_WORD)

    def stop_readers(self, committed_answers: set[str]) -> int:
        """Returns the number of their queries."""
        queries, *answers = self.ask("stop-readers").split("\t")
        if strays := set(answers) - committed_answers:
            raise BenchError(
                f"{self.name}'s readers saw a count and sum of no commit: {min(strays)}"
            )
        return int(queries)
