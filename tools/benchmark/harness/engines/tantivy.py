"""Tantivy, built for this processor with link-time optimisation."""

from harness.cache import digest
from harness.driver import Driver
from harness.engines.engine import ROUNDED_LENGTHS_TOLERANCE, Engine, Folders
from harness.engines.rust import build_driver, crate_sources
from harness.request import Action, Request

CRATE = "tantivy"
LEAST_RUST = (1, 88)


class Tantivy(Engine):
    name = "Tantivy"
    thread_choices = (1, 2)
    ranking_tolerance = ROUNDED_LENGTHS_TOLERANCE

    def __init__(self, folders: Folders) -> None:
        self.program = build_driver(folders.cache, CRATE, LEAST_RUST)
        self.recipe = digest(*crate_sources(CRATE))

    def start(self) -> Driver:
        return Driver(self.name, [self.program])

    def plans(self, request: Request) -> int:
        return 2 if request.is_filtered or request.action in (Action.SORT, Action.FACET) else 1
