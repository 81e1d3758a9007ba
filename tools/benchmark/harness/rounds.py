"""Taking turns, so that a slow spell of the machine falls on every engine alike."""

from collections.abc import Callable, Iterator, Sequence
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
