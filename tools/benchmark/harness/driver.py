"""The commands of a driver that holds the corpus, and their replies.

version                 the engine's version
create DIR [columns]    nothing; with that word, its documents have the seeded columns
open DIR                nothing; a driver has one index open at a time
close                   nothing, once background work has ended
load FILE               the time from a JSON Lines file to a durable commit
delete FILE             the time to delete the keys in the file and commit; dead rows stay
replace FILE N          the time to upsert the file's documents, with a durable commit of each N
settle                  the time for background merges to end (not the C driver)
threads N               nothing; that many index from now on (not the C driver)
merge                   the time to merge to one segment, durably
compact                 the time to drop the dead rows, durably
upsert JSON...          for each, the time to replace the document and commit
shape                   live rows, then dead rows and segments if the engine can tell
answer REQUEST...       for each, its answer; request.py describes both
search N REQUEST...     for each request of each of N passes, its time; then their tally

Lucene's has this too:

compiling               the milliseconds that the JVM has spent compiling

The C driver has these too:

delete-keys KEY...          the time to delete the keys and commit
unchanged                   the upserts that the last commit skipped for their content hash
search-for MS REQUEST...    after that long at `search`: the passes, the tally, and the median,
                            99th and 99.9th percentile and longest of the times
upsert-paced US JSON...     for each, the clock as its upsert began, after a pause of that length
await spin|wait REQUEST...  for each in turn, the clock when it first found something
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.failure import BenchError, expect
from harness.process import DriverProcess
from harness.request import Answer, Request, count_request, parse_answer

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

    def spellings(self, requests: Iterable[Request]) -> list[str]:
        return [each.spelling(self.spell(each.text) if each.text else "") for each in requests]

    def version(self) -> str:
        return self.ask("version")

    @contextmanager
    def opened(self, index: Path, has_columns: bool = False) -> Iterator[None]:
        """Creates the index if it is missing. Afterwards its files are at rest."""
        if index.exists():
            self.ask("open", index)
        else:
            self.ask("create", index, *(["columns"] if has_columns else []))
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

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        reply = self.ask("answer", *self.spellings(requests))
        return [parse_answer(word) for word in reply.split("\t")]

    def count(self, queries: Sequence[str]) -> list[int]:
        return [answer.total for answer in self.answer([count_request(each) for each in queries])]

    def search(self, requests: Sequence[Request], passes: int) -> tuple[list[list[int]], int]:
        """Each request's times, and the tally of them all."""
        *times, tally = self.numbers("search", passes, *self.spellings(requests))
        return [times[at :: len(requests)] for at in range(len(requests))], tally

    def search_for(self, requests: Sequence[Request], seconds: float) -> Latencies:
        milliseconds = round(seconds * 1000)
        return Latencies(*self.numbers("search-for", milliseconds, *self.spellings(requests)))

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
