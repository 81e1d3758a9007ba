"""Seeded rounds for a random test. VARVE_SEED moves them, and VARVE_SECONDS makes a long run."""

import contextlib
import itertools
import os
import random
import time
from collections.abc import Callable
from typing import Any

from support import Case

SEED = int(os.environ.get("VARVE_SEED", "1"))
SECONDS = float(os.environ.get("VARVE_SECONDS", "0"))
IS_SANITIZED = os.environ.get("VARVE_SANITIZE", "none") != "none"


class InRounds(Case):
    round_cleanups: contextlib.ExitStack | None = None

    def addCleanup(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> None:
        """What a round starts ends with that round."""
        add = self.round_cleanups.callback if self.round_cleanups else super().addCleanup
        add(function, *arguments, **options)

    def play(self, one_round: Callable[[], None], count: int, share: float = 1) -> None:
        """Plays `count` rounds, or in a long run as many as begin within that share of its time.

        Each has a seed of its own, so VARVE_SEED can make one that failed the first.
        """
        deadline = time.monotonic() + SECONDS * share
        for self.seed in itertools.count(SEED):
            self.random = random.Random(self.seed)
            with self.subTest(VARVE_SEED=self.seed), contextlib.ExitStack() as self.round_cleanups:
                one_round()
            if time.monotonic() >= deadline if SECONDS else self.seed + 1 >= SEED + count:
                break
        self.round_cleanups = None
