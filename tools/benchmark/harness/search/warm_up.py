"""Runs a workload on the JVM until it has compiled what the workload needs."""

import random
import time

from harness.corpus import SEED
from harness.driver import Driver
from harness.engines.engine import Engine
from harness.report import progress
from harness.search.workload import Workload

LEAST_SECONDS = 5
MOST_SECONDS = 30
SPELL_SECONDS = 1
QUIET_COMPILING_MS_A_SPELL = 50
SECONDS_A_TURN = 0.02
REQUESTS_A_CALL = 8


def run_spell(workload: Workload, engine: Engine, driver: Driver, chance: random.Random) -> None:
    """Each class gets the same time, so that the code of quick queries is compiled too."""
    deadline = time.monotonic() + SPELL_SECONDS
    while time.monotonic() < deadline:
        for requests in workload.sets.values():
            turn_deadline = time.monotonic() + SECONDS_A_TURN
            while time.monotonic() < turn_deadline:
                drawn = chance.choices(requests, k=REQUESTS_A_CALL)
                plan = chance.randrange(engine.plans(drawn[0]))
                driver.search([engine.planned(request, plan) for request in drawn], passes=1)


def warm_up(workload: Workload, engine: Engine, driver: Driver) -> None:
    chance = random.Random(SEED)
    start = time.monotonic()
    while time.monotonic() - start < MOST_SECONDS:
        before_ms = int(driver.ask("compiling"))
        run_spell(workload, engine, driver, chance)
        is_quiet = int(driver.ask("compiling")) - before_ms <= QUIET_COMPILING_MS_A_SPELL
        if workload.quick or (is_quiet and time.monotonic() - start >= LEAST_SECONDS):
            return
    progress(f"{engine.name} was still compiling after {MOST_SECONDS} s, so it may be timed cold")
