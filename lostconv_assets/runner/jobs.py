"""Runs jobs side by side, taking each only when a worker is free, so that memory stays bounded."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import partial

from lostconv_assets.errors import Postponed

Job = Callable[[], Awaitable[None]]


async def work_through(jobs: Iterator[Job], n_workers: int, on_error: Callable[[Exception], None]) -> None:
    """After an error no job starts, but those under way finish, since their replies are already paid for."""
    errors: list[Exception] = []
    postponed: list[Job] = []

    async def work() -> None:
        try:
            while not errors and (job := next(jobs, None)):
                try:
                    await job()
                except Postponed:
                    postponed.append(job)
                await asyncio.sleep(0)  # a job that needs no call would otherwise never yield
        except Exception as error:
            errors.append(error)
            on_error(error)

    await asyncio.gather(*(work() for _ in range(n_workers)))
    if errors:
        raise errors[0]
    if postponed:
        await work_through(iter(postponed), n_workers, on_error)


def then(jobs: Sequence[Job], finish: Callable[[], None]) -> list[Job]:
    """The same jobs, of which the last to end calls `finish`."""
    n_left = len(jobs)

    async def counted(job: Job) -> None:
        nonlocal n_left
        await job()
        n_left -= 1
        if not n_left:
            finish()

    return [partial(counted, job) for job in jobs]
