"""Taking turns, so that a slow spell of the machine falls on every engine alike."""

from collections.abc import Callable, Iterator, Sequence
from math import comb
from typing import TypeVar

Item = TypeVar("Item")
Sample = TypeVar("Sample")


def in_turn(items: Sequence[Item], round_number: int) -> Iterator[Item]:
    """A different one goes first in each round."""
    for at in range(len(items)):
        yield items[(round_number + at) % len(items)]


def sample_in_turns(
    items: Sequence[Item], rounds: int, sample: Callable[[Item], Sample]
) -> dict[Item, list[Sample]]:
    samples: dict[Item, list[Sample]] = {item: [] for item in items}
    for round_number in range(rounds):
        for item in in_turn(items, round_number):
            samples[item].append(sample(item))
    return samples


def median_interval(samples: Sequence[float]) -> tuple[float, float]:
    """It holds the true median 95 times in 100, whatever the distribution, given six samples."""
    ordered = sorted(samples)
    count = len(ordered)
    # Each sample falls below the median as a coin falls heads.
    outside = 0
    while sum(comb(count, heads) for heads in range(outside + 2)) / 2**count <= 0.025:
        outside += 1
    return ordered[outside], ordered[-1 - outside]
