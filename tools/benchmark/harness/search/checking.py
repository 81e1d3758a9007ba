"""Checks an engine's answers to a workload, under each of its plans, outside any timing."""

import time
from dataclasses import replace

from harness.cache import digest, source_digest
from harness.driver import Driver
from harness.engines.engine import Engine
from harness.request import Request
from harness.search.judge import Agreement, Judge
from harness.search.kinds import FILTERS
from harness.search.workload import Workload

SLOW_ENGINE_SECONDS_A_CLASS = 1.0
QUICK_SLOW_ENGINE_SECONDS_A_CLASS = 0.05


def check_request(
    workload: Workload, engine: Engine, driver: Driver, judge: Judge, request: Request
) -> None:
    for plan in range(engine.plans(request)):
        planned = replace(request, plan=plan)
        judge.check(planned, driver.answer([planned])[0], workload.truths[request])


def check_afresh(workload: Workload, engine: Engine, driver: Driver) -> Agreement:
    judge = Judge(engine.name, workload.oracle, engine.ranking_tolerance)
    seconds = QUICK_SLOW_ENGINE_SECONDS_A_CLASS if workload.quick else SLOW_ENGINE_SECONDS_A_CLASS
    for requests in workload.sets.values():
        deadline = time.monotonic() + seconds
        for done, request in enumerate(requests):
            if engine.searches_slowly and done >= len(FILTERS) and time.monotonic() > deadline:
                break
            check_request(workload, engine, driver, judge, request)
    judge.expect_overlap()
    return judge.agreement


def check_answers(workload: Workload, engine: Engine, driver: Driver) -> Agreement:
    """A peer is checked again only when it, the workload or the check has changed."""
    if engine.recipe is None:
        return check_afresh(workload, engine, driver)
    sources = source_digest("search/checking", "search/judge")
    return workload.dataset.cache.value(
        f"{workload.cache_name}-check-of-{engine.name.lower()}",
        digest(workload.recipe, engine.recipe, engine.ranking_tolerance, sources),
        lambda: check_afresh(workload, engine, driver),
    )
