"""SQLite's FTS5, from the system's library."""

from collections.abc import Sequence
from pathlib import Path

from harness.cache import digest
from harness.driver import Driver
from harness.engines.engine import DRIVER_SOURCES, Engine, Folders
from harness.query import parse


def joined(operator: str, clauses: Sequence[str]) -> str:
    return "(" + f" {operator} ".join(f'"{clause}"' for clause in clauses) + ")"


class Fts5Driver(Driver):
    def version(self) -> str:
        return f"SQLite {super().version()}"

    def settle(self) -> int:
        """It merges within its commits."""
        return 0

    def spell(self, query: str) -> str:
        clauses = parse(query)
        match = joined("AND", clauses.must) if clauses.must else joined("OR", clauses.should)
        if clauses.must and clauses.should:
            # FTS5 has no optional clause. This one always holds, and lets those words score.
            match += " AND " + joined("OR", [clauses.must[0], *clauses.should])
        if clauses.must_not:
            match = f"({match}) NOT {joined('OR', clauses.must_not)}"
        return match


class Fts5(Engine):
    name = "FTS5"
    searches_slowly = True
    # Its idf is another: next to nothing for a word in half the rows, and a phrase's own.
    ranking_tolerance = 0.6

    def __init__(self, folders: Folders) -> None:
        self.program = folders.program("bench-fts5")
        sources = [DRIVER_SOURCES / "common", DRIVER_SOURCES / "fts5", Path(__file__)]
        with self.start() as driver:
            self.recipe = digest(driver.version(), *sources)

    def start(self) -> Driver:
        return Fts5Driver(self.name, [self.program])
