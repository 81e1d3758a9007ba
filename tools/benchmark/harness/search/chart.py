"""Varve's speed over each peer as SVG: a band for each corpus, and in it a panel for each kind."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.search.outcome import Outcome
from harness.svg import BOLD, COLOURS, dot, line, picture, text

TITLE = "Varve's speed over each peer"
CAPTION = "Right of the dark line Varve is faster. The dashes are the target for the last row."
MEAN = "mean, over the fastest"
LEFT = 170
TOP = 64
PANEL_WIDTH = 140
PLOT_WIDTH = 122
LEAST_WIDTH = 640
ROW_HEIGHT = 15
ROWS_AROUND_A_BAND = 4
LEGEND_ITEM_WIDTH = 80
RADIUS = 3.2
# A speed beyond either end is drawn at that end.
TICKS = {1 / 4: "≤¼", 1: "1", 4: "4", 16: "≥16"}
PEER_COLOURS = (COLOURS[0], COLOURS[3], COLOURS[1], COLOURS[5], COLOURS[4])


@dataclass(frozen=True)
class Panel:
    left: int
    top: int
    rows: list[str]

    @property
    def bottom(self) -> float:
        return self.top + ROW_HEIGHT * len(self.rows)

    def x(self, speed: float) -> float:
        share = math.log(speed / min(TICKS)) / math.log(max(TICKS) / min(TICKS))
        return self.left + PLOT_WIDTH * max(0.0, min(1.0, share))

    def y(self, row: str) -> float:
        return self.top + ROW_HEIGHT * (self.rows.index(row) + 0.5)

    def upright(self, speed: float, stroke: str) -> str:
        return line([(self.x(speed), self.top), (self.x(speed), self.bottom)], stroke)

    def axes(self, title: str) -> Iterator[str]:
        for y in map(self.y, self.rows):
            yield line([(self.left, y), (self.left + PLOT_WIDTH, y)], 'stroke="#eeeeee"')
        for speed, label in TICKS.items():
            yield self.upright(speed, 'stroke="#444444"' if speed == 1 else 'stroke="#dddddd"')
            anchor = {min(TICKS): "start", max(TICKS): "end"}.get(speed, "middle")
            yield text(self.x(speed), self.bottom + 13, label, anchor, ' font-size="10"')
        yield text(self.left + PLOT_WIDTH / 2, self.top - 6, title, more=BOLD)

    def draw(self, outcome: Outcome, colours: Mapping[str, str]) -> Iterator[str]:
        workload = outcome.workload
        yield from self.axes(workload.label)
        if not workload.deleted:
            dashes = 'stroke="#888888" stroke-dasharray="3 3"'
            yield self.upright(workload.kind.target_times, dashes)
        for name in outcome.classes:
            for peer in reversed(outcome.peers):
                yield dot(self.x(outcome.speed(name, peer)), self.y(name), RADIUS, colours[peer])
        mean = outcome.mean_least_speed(outcome.classes)
        yield dot(self.x(mean), self.y(MEAN), RADIUS, "black")
        yield text(self.x(mean) + 6, self.y(MEAN) + 4, f"{mean:.2f}", "start", BOLD)


def band(
    top: int, rows: list[str], outcomes: Sequence[Outcome], colours: Mapping[str, str]
) -> Iterator[str]:
    panels = [Panel(LEFT + at * PANEL_WIDTH, top, rows) for at in range(len(outcomes))]
    yield text(LEFT - 10, top - 6, outcomes[0].workload.dataset.name, "end", BOLD)
    for row in rows:
        yield text(LEFT - 10, panels[0].y(row) + 4, row, "end")
    for panel, outcome in zip(panels, outcomes, strict=True):
        yield from panel.draw(outcome, colours)


def heading(colours: Mapping[str, str]) -> Iterator[str]:
    yield text(10, 18, TITLE, "start", BOLD)
    yield text(10, 34, CAPTION, "start")
    for at, (peer, colour) in enumerate(colours.items()):
        x = LEFT + LEGEND_ITEM_WIDTH * (at + 1)
        yield dot(x, 14, RADIUS, colour)
        yield text(x + 8, 18, peer, "start")


def chart(outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Each outcome must have Varve and a peer."""
    peers = dict.fromkeys(peer for outcome in outcomes for peer in outcome.peers)
    colours = dict(zip(peers, PEER_COLOURS, strict=False))
    rows = [*max((outcome.classes for outcome in outcomes), key=len), MEAN]
    bands: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        bands.setdefault(outcome.workload.dataset.name, []).append(outcome)
    band_height = ROW_HEIGHT * (len(rows) + ROWS_AROUND_A_BAND)
    shapes = list(heading(colours))
    for at, each in enumerate(bands.values()):
        shapes += band(TOP + at * band_height, rows, each, colours)
    width = max(LEAST_WIDTH, LEFT + PANEL_WIDTH * max(map(len, bands.values())) + ROW_HEIGHT)
    return picture(TITLE, width, TOP + band_height * len(bands) - 2 * ROW_HEIGHT, shapes)
