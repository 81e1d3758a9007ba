"""What the measures know of an engine. Making one builds its driver, if that is needed."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from harness.driver import Driver
from harness.failure import BenchError
from harness.request import Action, Request

DRIVER_SOURCES = Path(__file__).resolve().parents[2] / "drivers"
# For an engine that keeps a length in one byte, which rounds it down by up to an eighth.
ROUNDED_LENGTHS_TOLERANCE = 0.12


@dataclass(frozen=True)
class Folders:
    build: Path
    cache: Path

    def program(self, name: str) -> Path:
        """One of the C programs of the benchmark's meson.build."""
        path = self.build / "tools" / "benchmark" / name
        if not path.exists():
            raise BenchError(f"{path} has not been built; run tools/bench")
        return path


class Engine(ABC):
    name: str
    # It compiles as it runs, so it is timed only on work of a kind that it has done before.
    needs_warm_up = False
    # It scores every match, so it gets a time allowance for each class of queries.
    searches_slowly = False
    # The numbers of indexing threads that its caller may choose among.
    thread_choices: tuple[int, ...] = ()
    actions: tuple[Action, ...] = tuple(Action)
    # How far a hit's exact score may be below that of the true hit of its rank, as a share.
    ranking_tolerance = 0.0
    # A hash of what a peer's indexes and answers depend on. Without one, they are not cached.
    recipe: str | None = None

    @abstractmethod
    def start(self) -> Driver: ...

    def start_with_defaults(self) -> Driver:
        """With all the background work that a user would get, if `start` holds any back."""
        return self.start()

    @contextmanager
    def reading(self, index: Path) -> Iterator[Driver]:
        """A process of its own, beside the one that has the index open for writing."""
        with self.start() as reader:
            reader.ask("open", index)
            yield reader

    def plans(self, request: Request) -> int:
        """How many ways its driver has to answer the request."""
        return 1

    def planned(self, request: Request, plan: int) -> Request:
        """With its last plan, if it has too few."""
        return replace(request, plan=min(plan, self.plans(request) - 1))
