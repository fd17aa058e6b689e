"""Raters who work without a pause, and the tally of what they got done."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from benchmarks.load.browser import Browser, RequestFailed
from benchmarks.load.study import RATINGS_IN_A_TASK
from benchmarks.load.tool import NoTaskLeft, Tool

PAUSE_AFTER_FAILURE_SECONDS = 0.05


@dataclass
class Tally:
    seconds: float = 0
    acknowledged: int = 0
    requests: int = 0
    task_seconds: list[float] = field(default_factory=list)
    failures: Counter[str] = field(default_factory=Counter)
    ran_out: bool = False


class Seat:
    """One rater at a time. Nobody may do a task twice, so one who has done them all makes way for another."""

    def __init__(self, tool: Tool, number: int) -> None:
        self.tool, self.number, self.random = tool, number, Random(number)
        self.browser = Browser(tool.port)
        self.rater, self.turn = None, 0

    async def arrive(self) -> None:
        self.browser.cookies.clear()
        rater = self.tool.rater(self.browser, self.number, self.turn)
        await rater.arrive()
        self.rater = rater

    async def work(self, deadline: float, tally: Tally) -> None:
        self.browser.requests = 0
        while time.perf_counter() < deadline and not tally.ran_out:
            try:
                if self.rater is None:
                    await self.arrive()
                await self._do_task(tally)
            except NoTaskLeft:
                self.rater, self.turn = None, self.turn + 1
                tally.ran_out |= self.turn >= self.tool.turns
            except RequestFailed as error:
                tally.failures[str(error)] += 1
                await asyncio.sleep(PAUSE_AFTER_FAILURE_SECONDS)
        tally.requests += self.browser.requests

    async def _do_task(self, tally: Tally) -> None:
        scores = self.random.choices(range(1, 6), k=RATINGS_IN_A_TASK)
        started, before = time.perf_counter(), self.rater.acknowledged
        try:
            await self.rater.do_task(scores)
            tally.task_seconds.append(time.perf_counter() - started)
        finally:
            tally.acknowledged += self.rater.acknowledged - before


class Crowd:
    def __init__(self, tool: Tool) -> None:
        self.seats = [Seat(tool, number) for number in range(tool.study.raters)]

    async def arrive(self) -> None:
        for seat in self.seats:
            await seat.arrive()

    async def work(self, seconds: float) -> Tally:
        """Tasks under way at the deadline are finished, and both they and their time count."""
        tally, started = Tally(), time.perf_counter()
        await asyncio.gather(*(seat.work(started + seconds, tally) for seat in self.seats))
        tally.seconds = time.perf_counter() - started
        return tally

    def leave(self) -> None:
        for seat in self.seats:
            seat.browser.close()
