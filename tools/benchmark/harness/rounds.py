"""Taking turns, so that a slow spell of the machine falls on every engine alike."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def in_turn(items: Sequence[Item], round_number: int) -> Iterator[Item]:
    """A different one goes first in each round."""
    for at in range(len(items)):
        yield items[(round_number + at) % len(items)]
