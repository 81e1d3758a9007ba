"""Recall against queries a second as SVG, with a panel for each set."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from harness.svg import BOLD, COLOURS, dot, line, picture, text
from harness.vectors.sweep import COMPARED_RECALL, Sweep

PANEL_WIDTH = 460
LEFT = 64
TOP = 34
PLOT_WIDTH = 376
PLOT_HEIGHT = 300
LEGEND_TOP = TOP + PLOT_HEIGHT + 64
LINE_HEIGHT = 20
RECALLS = (0.8, 0.85, 0.9, 0.95, 1.0)

# Recall, and queries a second.
Curve = list[tuple[float, float]]


def families_of(sweeps: Iterable[Sweep]) -> list[str]:
    return list(dict.fromkeys(sweep.family for sweep in sweeps))


def best_curve(sweeps: Sequence[Sweep], family: str) -> Curve:
    """That of the family's index which is fastest at the compared recall."""
    best = max((sweep for sweep in sweeps if sweep.family == family), key=Sweep.speed)
    return [(each.recall, median(each.singly)) for each in best.points if each.recall >= RECALLS[0]]


def stroke_of(family: str, colour: str) -> str:
    dashes = "" if family.startswith("Varve") else ' stroke-dasharray="6 3"'
    return f'stroke="{colour}" stroke-width="2"{dashes}'


def round_speeds(least: float, most: float) -> list[int]:
    speeds = [step * 10**power for power in range(8) for step in (1, 2, 5)]
    first = max((speed for speed in speeds if speed <= least), default=1)
    last = min(speed for speed in speeds if speed > most)
    return [speed for speed in speeds if first <= speed <= last]


@dataclass(frozen=True)
class Axes:
    left: int
    speeds: list[int]

    def x(self, recall: float) -> float:
        return self.left + PLOT_WIDTH * (recall - RECALLS[0]) / (RECALLS[-1] - RECALLS[0])

    def y(self, speed: float) -> float:
        span = math.log(self.speeds[-1] / self.speeds[0])
        return TOP + PLOT_HEIGHT * math.log(self.speeds[-1] / speed) / span

    def draw(self, title: str) -> Iterator[str]:
        bottom = TOP + PLOT_HEIGHT
        middle = self.left + PLOT_WIDTH / 2
        for speed in self.speeds:
            y = self.y(speed)
            yield line([(self.left, y), (self.left + PLOT_WIDTH, y)], 'stroke="#e4e4e4"')
            yield text(self.left - 6, y + 4, f"{speed:,}", "end")
        for recall in RECALLS:
            x = self.x(recall)
            shade = "#888888" if recall == COMPARED_RECALL else "#e4e4e4"
            yield line([(x, TOP), (x, bottom)], f'stroke="{shade}"')
            yield text(x, bottom + 16, f"{recall:.2f}")
        yield text(middle, TOP - 14, title, more=BOLD)
        yield text(middle, bottom + 34, "Recall@10")
        turned = ' transform="rotate(-90)"'
        yield text(-TOP - PLOT_HEIGHT / 2, self.left - 50, "Queries a second", more=turned)


def panel(
    left: int, title: str, sweeps: Sequence[Sweep], colours: Mapping[str, str]
) -> Iterator[str]:
    curves = {family: best_curve(sweeps, family) for family in families_of(sweeps)}
    speeds = [speed for curve in curves.values() for _, speed in curve]
    axes = Axes(left, round_speeds(min(speeds), max(speeds)))
    yield from axes.draw(title)
    for family, curve in curves.items():
        points = [(axes.x(recall), axes.y(speed)) for recall, speed in curve]
        yield line(points, stroke_of(family, colours[family]))
        for x, y in points:
            yield dot(x, y, 2.5, colours[family])


def legend(colours: Mapping[str, str], columns: int) -> Iterator[str]:
    for at, (family, colour) in enumerate(colours.items()):
        x = LEFT + at % columns * PANEL_WIDTH // 2
        y = LEGEND_TOP + at // columns * LINE_HEIGHT
        yield line([(x, y - 4), (x + 24, y - 4)], stroke_of(family, colour))
        yield text(x + 30, y, family, "start")


def plot(panels: Mapping[str, Sequence[Sweep]]) -> Iterator[str]:
    families = families_of(sweep for sweeps in panels.values() for sweep in sweeps)
    colours = {family: COLOURS[at % len(COLOURS)] for at, family in enumerate(families)}
    columns = 2 * len(panels)
    width = PANEL_WIDTH * len(panels)
    height = LEGEND_TOP + LINE_HEIGHT * math.ceil(len(colours) / columns)
    shapes: list[str] = []
    for at, (title, sweeps) in enumerate(panels.items()):
        shapes += panel(LEFT + at * PANEL_WIDTH, title, sweeps, colours)
    shapes += legend(colours, columns)
    return picture("Recall against queries a second, one query at a time", width, height, shapes)
