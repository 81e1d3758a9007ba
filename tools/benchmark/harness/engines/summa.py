"""Summa's library, summa-core, built for this processor with link-time optimisation."""

from harness.cache import digest
from harness.driver import Driver
from harness.engines.engine import Engine, Folders
from harness.engines.rust import build_driver, crate_sources
from harness.query import parse
from harness.request import Action, Request

CRATE = "summa"
LEAST_RUST = (1, 98, 1)


def is_conjunction_of_words(text: str) -> bool:
    clauses = parse(text)
    return '"' not in text and (bool(clauses.must) or len(clauses.should) == 1)


class Summa(Engine):
    name = "Summa"
    thread_choices = (1, 2)
    actions = (Action.COUNT, Action.RANK)
    # It keeps exact lengths, so only rounding can change its rankings.
    ranking_tolerance = 0.001

    def __init__(self, folders: Folders) -> None:
        self.program = build_driver(folders.cache, CRATE, LEAST_RUST)
        self.recipe = digest(*crate_sources(CRATE))

    def start(self) -> Driver:
        return Driver(self.name, [self.program])

    def plans(self, request: Request) -> int:
        """The second makes the filter a required clause. Summa finds nothing at all if a keyword is
        required beside a phrase or a nested union, so those have only the first."""
        if request.category:
            return 2 if is_conjunction_of_words(request.text) else 1
        return 2 if request.prices else 1
