"""The right answers to requests, worked out from the corpus without an engine."""

# NumPy is installed for the benchmark, and not for the linters.
# mypy: disable-error-code=import-not-found

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from harness.query import parse
from harness.request import Action, Request, Truth
from harness.row_columns import CATEGORIES, category_name
from harness.search.postings import Postings

K1 = 1.2
B = 0.75
CATEGORY_RANKS = {category_name(rank): rank for rank in range(CATEGORIES)}

Rows: TypeAlias = NDArray[Any]


class Oracle:
    """Dead rows match nothing, but still count in BM25's statistics."""

    def __init__(self, postings: Postings, dead_rows: Collection[int] = ()) -> None:
        self.postings = postings
        self.is_live = np.ones(len(postings.lengths), bool)
        self.is_live[list(dead_rows)] = False
        self.damping = K1 * (1 - B + B * postings.lengths / postings.lengths.mean())

    def without(self, dead_rows: Collection[int]) -> "Oracle":
        return Oracle(self.postings, dead_rows)

    def changed(self, dead_rows: Collection[int], new_prices: Mapping[int, int]) -> "Oracle":
        prices = self.postings.prices.copy()
        prices[list(new_prices)] = list(new_prices.values())
        return Oracle(replace(self.postings, prices=prices), dead_rows)

    def occurrences(self, clause: str, rows: Rows) -> NDArray[Any]:
        holders, occurrences = self.postings.of(clause)
        if len(holders) == 0:
            return np.zeros(len(rows), np.int32)
        at = np.minimum(np.searchsorted(holders, rows), len(holders) - 1)
        return np.where(holders[at] == rows, occurrences[at], 0)

    def having_any(self, clauses: Sequence[str]) -> NDArray[Any]:
        has = np.zeros(len(self.is_live), bool)
        for clause in clauses:
            has[self.postings.of(clause)[0]] = True
        return has

    def matching_text(self, text: str) -> NDArray[Any]:
        clauses = parse(text)
        matches = ~self.having_any(clauses.must_not)
        for alternatives in [[clause] for clause in clauses.must] or [clauses.should]:
            matches &= self.having_any(alternatives)
        return matches

    def matching(self, request: Request) -> NDArray[Any]:
        """For each row, whether it matches."""
        matches = self.is_live.copy()
        if request.text:
            matches &= self.matching_text(request.text)
        if request.category:
            matches &= self.postings.categories == CATEGORY_RANKS[request.category]
        if request.prices:
            least, most = request.prices
            matches &= (self.postings.prices >= least) & (self.postings.prices <= most)
        return matches

    def idf(self, word: str) -> float:
        holders = len(self.postings.of(word)[0])
        return math.log(1 + (len(self.is_live) - holders + 0.5) / (holders + 0.5))

    def scores(self, text: str, rows: Rows) -> NDArray[Any]:
        if not text:
            return np.ones(len(rows))
        clauses = parse(text)
        damping = self.damping[rows]
        scores = np.zeros(len(rows))
        for clause in clauses.must + clauses.should:
            occurrences = self.occurrences(clause, rows)
            idf = sum(map(self.idf, clause.split()))
            scores += idf * (K1 + 1) * occurrences / (occurrences + damping)
        return scores

    def values(self, request: Request, rows: Sequence[int] | Rows) -> NDArray[Any]:
        """What the request orders them by."""
        array = np.asarray(rows, np.int32)
        if request.action is Action.SORT:
            return self.postings.prices[array]
        return self.scores(request.text, array)

    def best(self, request: Request, rows: Rows) -> list[float]:
        if request.limit == 0:
            return []
        sign = 1 if request.action is Action.SORT else -1
        ranks = sign * self.values(request, rows)
        if len(ranks) > request.limit:
            ranks = np.partition(ranks, request.limit)[: request.limit]
        return list((sign * np.sort(ranks)).tolist())

    def facets(self, rows: Rows) -> dict[str, int]:
        counts = np.bincount(self.postings.categories[rows]).tolist()
        return {category_name(rank): count for rank, count in enumerate(counts) if count}

    def truth(self, request: Request) -> Truth:
        rows = np.flatnonzero(self.matching(request))
        facets = self.facets(rows) if request.action is Action.FACET else {}
        return Truth(len(rows), self.best(request, rows), facets)

    def strays(self, request: Request, rows: list[int]) -> list[int]:
        """Those of the rows that do not match."""
        return list(np.array(rows)[~self.matching(request)[rows]].tolist()) if rows else []
