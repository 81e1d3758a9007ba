"""Holds answers against the truth. Only a ranking may differ from it, within a tolerance."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harness.failure import BenchError, expect
from harness.request import Action, Answer, Request, Truth

if TYPE_CHECKING:
    from harness.search.oracle import Oracle

# Scores this close are a tie, since engines work in single precision.
ROUNDING = 1e-5
LEAST_OVERLAP = 0.9


@dataclass
class Agreement:
    """How an engine's rankings compare with exact BM25."""

    answers: int = 0
    hits: int = 0
    # Those that belong among the true hits, or tie with the last of them.
    true_hits: int = 0
    # The most that a hit's exact score fell below that of the true hit of its rank, as a share.
    worst_shortfall: float = 0.0


def expect_facets(what: str, request: Request, answer: Answer, truth: Truth) -> None:
    """Categories with equal counts may come in any order."""
    counts = sorted(truth.facets.values(), reverse=True)[: request.limit]
    expect(f"{what}: the facets' counts", [count for _, count in answer.facets], counts)
    named = {value: truth.facets.get(value) for value, _ in answer.facets}
    expect(f"{what}: the facets", answer.facets, list(named.items()))


def expect_scores(what: str, found: list[float], exact: list[float]) -> None:
    for score, exact_score in zip(found, exact, strict=True):
        if not math.isclose(score, exact_score, rel_tol=ROUNDING):
            raise BenchError(f"{what}: found the score {score}, expected {exact_score}")


class Judge:
    """With no tolerance, the scores that the engine reports must be exact too."""

    def __init__(self, name: str, oracle: "Oracle", tolerance: float) -> None:
        self.name = name
        self.oracle = oracle
        self.tolerance = tolerance
        self.agreement = Agreement()

    def check(self, request: Request, answer: Answer, truth: Truth) -> None:
        what = f"{self.name}'s answer to {request.spelling(request.text)}"
        self.agreement.answers += 1
        if request.action is Action.COUNT:
            expect(what, answer.total, truth.total)
            return
        expect(f"{what}: hits", len(answer.rows), len(truth.best))
        expect(f"{what}: distinct hits", len(set(answer.rows)), len(truth.best))
        expect(f"{what}: rows that do not match", self.oracle.strays(request, answer.rows), [])
        expect_facets(what, request, answer, truth)
        values = self.oracle.values(request, answer.rows).tolist()
        if request.action is Action.SORT:
            expect(f"{what}: the prices", values, truth.best)
            return
        self.check_ranking(what, values, truth.best)
        if self.tolerance == 0:
            expect_scores(what, answer.scores, values)

    def expect_overlap(self) -> None:
        """Over all the rankings that have been checked."""
        true_hits, hits = self.agreement.true_hits, self.agreement.hits
        if true_hits < LEAST_OVERLAP * hits:
            raise BenchError(f"only {true_hits:,} of {self.name}'s {hits:,} hits are the true ones")

    def check_ranking(self, what: str, scores: list[float], best: list[float]) -> None:
        pairs = zip(scores, best, strict=True)
        shortfall = max((1 - score / true for score, true in pairs), default=0.0)
        if shortfall > self.tolerance + ROUNDING:
            raise BenchError(
                f"{what}: a hit's exact score is {shortfall:.3%} below the true one of its rank,"
                f" where {self.tolerance:.1%} is allowed"
            )
        self.agreement.hits += len(scores)
        self.agreement.true_hits += sum(score >= best[-1] * (1 - ROUNDING) for score in scores)
        self.agreement.worst_shortfall = max(self.agreement.worst_shortfall, shortfall)
