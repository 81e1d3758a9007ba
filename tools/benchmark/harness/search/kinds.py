"""The kinds of search. Each turns the same classes of queries into requests."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from harness.corpus import SEED
from harness.query import TOP_HITS
from harness.query_sets import QuerySets
from harness.request import Action, Request
from harness.row_columns import CATEGORIES, PRICES, category_name

NO_TEXT = "no text"
PRICES_A_RANGE = PRICES // 10
RARE_CATEGORIES = range(CATEGORIES * 4 // 5, CATEGORIES)

RequestSets = dict[str, list[Request]]


def in_common_category(request: Request, _: random.Random) -> Request:
    return replace(request, category=category_name(0))


def in_rare_category(request: Request, chance: random.Random) -> Request:
    return replace(request, category=category_name(chance.choice(RARE_CATEGORIES)))


def in_price_range(request: Request, chance: random.Random) -> Request:
    least = chance.randrange(PRICES - PRICES_A_RANGE)
    return replace(request, prices=(least, least + PRICES_A_RANGE - 1))


FILTERS: Sequence[Callable[[Request, random.Random], Request]] = (
    in_common_category,
    in_rare_category,
    in_price_range,
)


@dataclass(frozen=True)
class Kind:
    name: str
    description: str
    action: Action
    limit: int = TOP_HITS
    is_filtered: bool = False
    # Varve's speed over the fastest peer's.
    target_times: float = 1.2

    def requests(self, queries: Sequence[str]) -> list[Request]:
        requests = [Request(query, self.action, self.limit) for query in queries]
        if not self.is_filtered:
            return requests
        # A class of one query meets every filter too.
        if len(requests) < len(FILTERS):
            requests = [request for request in requests for _ in FILTERS]
        chance = random.Random(SEED)
        return [FILTERS[at % len(FILTERS)](each, chance) for at, each in enumerate(requests)]

    def request_sets(self, sets: QuerySets) -> RequestSets:
        if self.action in (Action.SORT, Action.FACET):
            sets = {NO_TEXT: [""]} | sets
        return {name: self.requests(queries) for name, queries in sets.items()}


TOP_10 = Kind("top-10", "The best 10 by BM25.", Action.RANK, target_times=1.5)
COUNT = Kind("count", "The exact number of matches.", Action.COUNT, limit=0)
TOP_1000 = Kind("top-1000", "The best 1,000 by BM25.", Action.RANK, limit=1000)
FILTERED = Kind(
    "filtered",
    "The best 10 within, in rotation, the commonest category (19% of the rows), a rare one (0.2%)"
    " and a range of prices (10%).",
    Action.RANK,
    is_filtered=True,
)
SORTED = Kind("sorted", "The 10 matches with the lowest prices.", Action.SORT)
FACETED = Kind(
    "faceted", "The best 10, and the 10 commonest categories of all the matches.", Action.FACET
)
KINDS = {kind.name: kind for kind in (TOP_10, COUNT, TOP_1000, FILTERED, SORTED, FACETED)}
