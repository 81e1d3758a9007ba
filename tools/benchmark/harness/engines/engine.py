"""What the measures know of an engine. Making one builds its driver, if that is needed."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from harness.driver import Driver
from harness.failure import BenchError

DRIVER_SOURCES = Path(__file__).resolve().parents[2] / "drivers"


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
    # It scores every match, so it gets fewer repeats of each query.
    searches_slowly = False
    # The numbers of indexing threads that its caller may choose among.
    thread_choices: tuple[int, ...] = ()

    @abstractmethod
    def start(self) -> Driver: ...

    def start_with_defaults(self) -> Driver:
        """With all the background work that a user would get, if `start` holds any back."""
        return self.start()
