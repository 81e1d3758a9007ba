"""One kind of search on one state of one corpus: its requests, and their true answers."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from harness.cache import digest
from harness.dataset import Dataset
from harness.request import Request, Truth
from harness.search.kinds import Kind, RequestSets

if TYPE_CHECKING:
    from harness.search.oracle import Oracle

QUICK_QUERIES_A_CLASS = 9


@dataclass(frozen=True)
class Workload:
    dataset: Dataset
    kind: Kind
    quick: bool
    deleted: frozenset[int] = frozenset()

    @property
    def label(self) -> str:
        share = len(self.deleted) / self.dataset.rows
        return f"{self.kind.name}, {share:.0%} deleted" if self.deleted else self.kind.name

    @property
    def title(self) -> str:
        return f"{self.label.capitalize()}, on {self.dataset.name}"

    @property
    def cache_name(self) -> str:
        marks = ("-deleted" if self.deleted else "") + ("-quick" if self.quick else "")
        return f"{self.dataset.name}-{self.kind.name}{marks}"

    @cached_property
    def sets(self) -> RequestSets:
        most = QUICK_QUERIES_A_CLASS if self.quick else None
        queries = {name: each[:most] for name, each in self.dataset.query_sets.items()}
        return self.kind.request_sets(queries)

    @property
    def requests(self) -> list[Request]:
        return [request for each in self.sets.values() for request in each]

    @cached_property
    def recipe(self) -> str:
        return digest(self.dataset.oracle_recipe, self.sets, sorted(self.deleted))

    @cached_property
    def oracle(self) -> "Oracle":
        return self.dataset.oracle.without(self.deleted)

    @cached_property
    def truths(self) -> dict[Request, Truth]:
        return self.dataset.cache.value(
            f"{self.cache_name}-truth",
            self.recipe,
            lambda: {request: self.oracle.truth(request) for request in self.requests},
        )

    def tally(self, requests: list[Request]) -> int:
        return sum(self.truths[request].tally(request) for request in requests)
