"""A search request and its answer, as they pass to and from a driver.

A request is ACTION;LIMIT;PLAN;CATEGORY;LEAST PRICE;MOST PRICE;TEXT, with absent parts empty. The
actions are:

count   the exact number of matches
rank    the best hits by BM25
sort    the hits with the lowest prices
facet   the best hits, and as many of the commonest categories among all the matches

An answer is TOTAL;KEY[:SCORE] ...;CATEGORY:COUNT ... Its tally is the total, plus the number of
hits and of categories; a timed search reports only that.
"""

from dataclasses import dataclass
from enum import StrEnum

from harness.corpus import row_of
from harness.query import TOP_HITS


class Action(StrEnum):
    COUNT = "count"
    RANK = "rank"
    SORT = "sort"
    FACET = "facet"


@dataclass(frozen=True)
class Request:
    # Empty matches everything.
    text: str
    action: Action = Action.RANK
    limit: int = TOP_HITS
    category: str = ""
    # The least and the most, both included.
    prices: tuple[int, int] | None = None
    # Which way to answer it, in a driver that has more than one.
    plan: int = 0

    @property
    def is_filtered(self) -> bool:
        return bool(self.category or self.prices)

    def spelling(self, text: str) -> str:
        prices = self.prices or ("", "")
        parts = (self.action, self.limit, self.plan, self.category, *prices, text)
        return ";".join(map(str, parts))


def count_request(text: str) -> Request:
    return Request(text, Action.COUNT, limit=0)


@dataclass(frozen=True)
class Answer:
    total: int
    rows: list[int]
    # Empty if the driver does not give them.
    scores: list[float]
    facets: list[tuple[str, int]]


def parse_answer(spelling: str) -> Answer:
    total, hit_words, facet_words = spelling.split(";")
    hits = [word.partition(":") for word in hit_words.split()]
    facets = [word.partition(":") for word in facet_words.split()]
    return Answer(
        total=int(total),
        rows=[row_of(key) for key, _, _ in hits],
        scores=[float(score) for _, _, score in hits if score],
        facets=[(value.strip('"'), int(count)) for value, _, count in facets],
    )


@dataclass(frozen=True)
class Truth:
    """What the corpus says of a request."""

    total: int
    # The exact scores of the right hits in their order, or for a sort their prices.
    best: list[float]
    # Of every category that a match has, if the request is for facets.
    facets: dict[str, int]

    def tally(self, request: Request) -> int:
        if request.action is Action.COUNT:
            return self.total
        return len(self.best) + min(len(self.facets), request.limit)
