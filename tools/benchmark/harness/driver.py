"""The commands of a driver that holds the corpus, and their replies.

version                 the engine's version
create DIR, open DIR    nothing; a driver has one index open at a time
close                   nothing, once background work has ended
load FILE               the time from a JSON Lines file to a durable commit
delete FILE             the time to delete the keys in the file and commit; dead rows stay
replace FILE N          the time to upsert the file's documents, with a durable commit of each N
settle                  the time for background merges to end (Lucene and Tantivy)
threads N               nothing; that many index from now on (Lucene and Tantivy)
merge                   the time to merge to one segment, durably
compact                 the time to drop the dead rows, durably
upsert JSON...          for each, the time to replace the document and commit
shape                   live rows, then dead rows and segments if the engine can tell
count QUERY...          for each, the exact number of matches
search N QUERY...       for each query of each of N passes, the time to its top 10 with
                        scores; then the number of hits in all

The C driver has these too:

delete-keys KEY...      the time to delete the keys and commit
unchanged               the upserts that the last commit skipped for their content hash
search-for MS QUERY...  after that long at `search`: the passes, the hits in all, and the median,
                        99th and 99.9th percentile and longest of the times
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.failure import BenchError, expect
from harness.process import DriverProcess

MISMATCHES_SHOWN = 10


@dataclass(frozen=True)
class Shape:
    live_rows: int
    dead_rows: int | None = None
    segments: int | None = None


@dataclass(frozen=True)
class Latencies:
    passes: int
    hits: int
    median_ns: int
    p99_ns: int
    p999_ns: int
    longest_ns: int


class Driver(DriverProcess):
    def spell(self, query: str) -> str:
        """The query as this engine wants it."""
        return query

    def version(self) -> str:
        return self.ask("version")

    @contextmanager
    def opened(self, index: Path) -> Iterator[None]:
        """Creates the index if it is missing. Afterwards its files are at rest."""
        self.ask("open" if index.exists() else "create", index)
        yield
        self.ask("close")

    def load(self, documents: Path) -> int:
        return int(self.ask("load", documents))

    def delete(self, keys: Path) -> int:
        return int(self.ask("delete", keys))

    def delete_keys(self, keys: Iterable[str]) -> int:
        return int(self.ask("delete-keys", *keys))

    def replace(self, documents: Path, rows_a_commit: int) -> int:
        return int(self.ask("replace", documents, rows_a_commit))

    def settle(self) -> int:
        return int(self.ask("settle"))

    def use_threads(self, count: int) -> None:
        self.ask("threads", count)

    def unchanged(self) -> int:
        return int(self.ask("unchanged"))

    def merge(self) -> int:
        return int(self.ask("merge"))

    def compact(self) -> int:
        return int(self.ask("compact"))

    def upsert(self, documents: Sequence[str]) -> list[int]:
        return self.numbers("upsert", *documents)

    def shape(self) -> Shape:
        return Shape(*self.numbers("shape"))

    def count(self, queries: Sequence[str]) -> list[int]:
        return self.numbers("count", *map(self.spell, queries))

    def search(self, queries: Sequence[str], passes: int) -> tuple[list[list[int]], int]:
        """Each query's times, and the number of hits in all."""
        *times, hits = self.numbers("search", passes, *map(self.spell, queries))
        return [times[at :: len(queries)] for at in range(len(queries))], hits

    def search_for(self, queries: Sequence[str], seconds: float) -> Latencies:
        milliseconds = round(seconds * 1000)
        return Latencies(*self.numbers("search-for", milliseconds, *map(self.spell, queries)))

    def expect_counts(self, counts: Mapping[str, int]) -> None:
        mismatches = [
            f"{query}: found {found}, expected {counts[query]}"
            for query, found in zip(counts, self.count(list(counts)), strict=True)
            if found != counts[query]
        ]
        if mismatches:
            shown = "\n".join(mismatches[:MISMATCHES_SHOWN])
            raise BenchError(f"{len(mismatches)} of {self.name}'s hit counts are wrong:\n{shown}")

    def expect_live_rows(self, live_rows: int) -> None:
        expect(f"{self.name}'s live rows", self.shape().live_rows, live_rows)

    def expect_one_segment(self, live_rows: int, dead_rows: int) -> None:
        """Catches an engine that did more or less than the others, such as a merge unasked."""
        shape = self.shape()
        if shape.segments is None:
            self.expect_live_rows(live_rows)
        else:
            expect(f"{self.name}'s index", shape, Shape(live_rows, dead_rows, segments=1))
