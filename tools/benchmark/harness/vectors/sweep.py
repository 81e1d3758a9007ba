"""Trading an index's speed for recall, and finding its speed at the recall that is compared."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

from harness.rounds import in_turn
from harness.vectors.answers import Answers, Truth

COMPARED_RECALL = 0.95
# A sweep covers at least this much, if the index can.
LEAST_RECALL = 0.9
MOST_RECALL = 0.98
LEAST_GAIN = 0.003
# Of its group's best speed. A batch may favour another index than single queries do.
FINALIST_SHARE = 1 / 3
BISECTIONS = 2

Search = Callable[[int], Answers]


@dataclass
class Point:
    effort: int
    recall: float
    # Queries a second in each pass.
    singly: list[float]
    batched: list[float] = field(default_factory=list)


@dataclass(eq=False)
class Sweep:
    """One index with all of its settings fixed but one, whose value is the effort."""

    group: str
    # It names the line in a plot.
    family: str
    title: str
    knob: str
    search: Search
    search_batch: Search | None = None
    first_effort: int = 32
    least_effort: int = 1
    points: list[Point] = field(default_factory=list)

    def add_point(self, effort: int, truth: Truth) -> None:
        answers = self.search(effort)
        self.points.append(Point(effort, truth.recall(answers), [answers.per_second]))
        self.points.sort(key=lambda point: point.effort)

    def still_gains(self) -> bool:
        return len(self.points) < 2 or self.points[-1].recall - self.points[-2].recall > LEAST_GAIN

    def explore(self, truth: Truth) -> None:
        self.add_point(self.first_effort, truth)
        while self.points[0].recall > LEAST_RECALL and self.points[0].effort > self.least_effort:
            self.add_point(max(self.points[0].effort // 2, self.least_effort), truth)
        while self.points[-1].recall < MOST_RECALL and self.still_gains():
            self.add_point(self.points[-1].effort * 2, truth)

    def bracket(self) -> list[Point]:
        """The points on either side of the compared recall; fewer if it never or always has it."""
        for at, point in enumerate(self.points):
            if point.recall >= COMPARED_RECALL:
                return self.points[max(at - 1, 0) : at + 1]
        return []

    def narrow(self, truth: Truth) -> None:
        efforts = [point.effort for point in self.bracket()]
        middle = round(math.sqrt(efforts[0] * efforts[-1]))
        if middle not in efforts:
            self.add_point(middle, truth)

    def time_again(self) -> None:
        for point in self.bracket():
            point.singly.append(self.search(point.effort).per_second)
            if self.search_batch:
                point.batched.append(self.search_batch(point.effort).per_second)

    def speed(self, batched: bool = False) -> float:
        """At the compared recall, interpolated on a logarithmic scale; zero if it is not known."""
        points = self.bracket()
        passes = [point.batched if batched else point.singly for point in points]
        if not points or not all(passes):
            return 0
        if len(points) == 1:
            return median(passes[0])
        share = (COMPARED_RECALL - points[0].recall) / (points[1].recall - points[0].recall)
        return median(passes[0]) * math.pow(median(passes[1]) / median(passes[0]), share)


def best_speed(sweeps: Sequence[Sweep], group: str, batched: bool = False) -> float:
    return max((each.speed(batched) for each in sweeps if each.group == group), default=0)


def run_sweeps(sweeps: Sequence[Sweep], truth: Truth, rounds: int) -> None:
    """Those that might be the best of their group are then timed closely, and in turns."""
    for sweep in sweeps:
        sweep.explore(truth)
    finalists = [
        each for each in sweeps if each.speed() > FINALIST_SHARE * best_speed(sweeps, each.group)
    ]
    for sweep in finalists * BISECTIONS:
        sweep.narrow(truth)
    for round_number in range(rounds):
        for sweep in in_turn(finalists, round_number):
            sweep.time_again()
