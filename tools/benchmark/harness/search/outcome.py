"""What the times of a workload say: each class's figures, and Varve's speed over each peer."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean, median

from harness.engines.varve import Varve
from harness.query_sets import GAME_PREFIX
from harness.search.judge import Agreement
from harness.search.timing import Times
from harness.search.workload import Workload


@dataclass(frozen=True)
class Outcome:
    workload: Workload
    times: Times
    # By engine, for those that can do this kind of search.
    agreements: dict[str, Agreement]

    @property
    def classes(self) -> list[str]:
        return list(self.times)

    @property
    def engines(self) -> list[str]:
        return list(self.agreements)

    @property
    def peers(self) -> list[str]:
        """None if there is no Varve to compare them with."""
        if Varve.name not in self.engines:
            return []
        return [engine for engine in self.engines if engine != Varve.name]

    def groups(self) -> dict[str, list[str]]:
        game = [name for name in self.classes if name.startswith(GAME_PREFIX)]
        if not game:
            return {"all": self.classes}
        drawn = [name for name in self.classes if name not in game]
        return {"drawn classes": drawn, "the game's": game, "all": self.classes}

    def time_ns(self, name: str, engine: str, requests: int | None = None) -> float:
        """A median would hide most of a class whose requests are of several sorts."""
        is_mixed = self.workload.kind.is_filtered or name.startswith(GAME_PREFIX)
        times = self.times[name][engine][:requests]
        return fmean(times) if is_mixed else median(times)

    def speed(self, name: str, peer: str) -> float:
        """Varve's over the peer's, on the requests that both answered."""
        requests = len(self.times[name][peer])
        return self.time_ns(name, peer) / self.time_ns(name, Varve.name, requests)

    def fastest_peer(self, name: str) -> str:
        return min(self.peers, key=lambda peer: self.speed(name, peer))

    def least_speed(self, name: str) -> float:
        return self.speed(name, self.fastest_peer(name))

    def mean_least_speed(self, names: Sequence[str]) -> float:
        return geometric_mean(map(self.least_speed, names))

    def mean_speed(self, peer: str) -> float:
        return geometric_mean(self.speed(name, peer) for name in self.classes)
