"""Timing requests of any kind. The commands of the drivers that do so, and their replies:

read DIR            opens the index that `search` reads
search REQUEST...   for each: its time, its first sparse branch's blocks and those of them that it
                    skipped, and KEY:SCORE for each hit, with spaces between

Varve's requests are those of `varve search --requests`.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from typing import Self, TypeVar

from harness.bench import Bench
from harness.engines.varve import Varve
from harness.failure import expect
from harness.process import DriverProcess
from harness.rounds import in_turn

REQUESTS_A_TURN = 50

Name = TypeVar("Name")


@dataclass(frozen=True)
class Page:
    took_ns: int
    blocks: int
    skipped: int
    # By key, best first.
    scores: dict[str, float]

    @classmethod
    def from_reply(cls, reply: str) -> Self:
        took_ns, blocks, skipped, *hits = reply.split()
        pairs = (hit.split(":") for hit in hits)
        scores = {key: float(score) for key, score in pairs}
        return cls(int(took_ns), int(blocks), int(skipped), scores)

    @property
    def above_last(self) -> dict[str, float]:
        last = min(self.scores.values(), default=0)
        return {key: score for key, score in self.scores.items() if score > last}


@dataclass(frozen=True)
class Run:
    """Some requests, and the driver that is to answer them."""

    driver: DriverProcess
    requests: Sequence[str]

    def answer(self, first: int = 0, count: int | None = None) -> list[Page]:
        reply = self.driver.ask("search", *self.requests[first:][:count])
        return [Page.from_reply(word) for word in reply.split("\t")]


def request(**members: object) -> str:
    """It fetches no documents."""
    return json.dumps({**members, "fields": []}, separators=(",", ":"))


@contextmanager
def reading(bench: Bench, index: Path) -> Iterator[DriverProcess]:
    """In a new process, with no daemon."""
    with DriverProcess(Varve.name, [bench.folders.program("bench-requests")]) as driver:
        driver.ask("read", index)
        yield driver


def time_in_turns(runs: Mapping[Name, Run], rounds: int) -> dict[Name, list[float]]:
    """Each request's median time. The runs are of one length, and have been answered before."""
    (count,) = {len(run.requests) for run in runs.values()}
    samples: dict[Name, list[list[int]]] = {name: [[] for _ in range(count)] for name in runs}
    firsts = range(0, count, REQUESTS_A_TURN)
    for turn in range(len(firsts) * rounds):
        for place, name in in_turn(list(enumerate(runs)), turn):
            # Each is at another query, so that none finds what the last left in the cache.
            first = firsts[(turn + place * len(firsts) // len(runs)) % len(firsts)]
            for at, page in enumerate(runs[name].answer(first, REQUESTS_A_TURN), first):
                samples[name][at].append(page.took_ns)
    return {name: [median(times) for times in each] for name, each in samples.items()}


def mean_times(runs: Mapping[Name, Run], rounds: int) -> dict[Name, float]:
    return {name: fmean(each) for name, each in time_in_turns(runs, rounds).items()}


def skipped_share(pages: Sequence[Page]) -> str:
    """Empty for an engine that does not tell."""
    blocks = sum(page.blocks for page in pages)
    return f"{sum(page.skipped for page in pages) / blocks:.1%}" if blocks else ""


def expect_same_hits(what: str, pages: Sequence[Page], others: Sequence[Page]) -> None:
    """Which of the documents that tie for the last place are on a page is left open."""
    for number, (page, other) in enumerate(zip(pages, others, strict=True)):
        title = f"query {number} of {what}"
        expect(f"The scores for {title}", [*page.scores.values()], [*other.scores.values()])
        expect(f"The hits for {title}", page.above_last, other.above_last)
