"""Has a task read a reply, so that one which breaks its rules fails that conversation and no other."""

from collections.abc import Iterator
from contextlib import contextmanager

from lostconv_assets.errors import Fault, Postponed, RunStopped
from lostconv_assets.records import Reading
from lostconv_assets.tasks.base import Task


@contextmanager
def errors_as_faults(task: Task) -> Iterator[None]:
    try:
        yield
    except (Fault, RunStopped, Postponed):
        raise
    except Exception as error:
        raise Fault(f"The {task.name} scorer failed: {error!r}") from error


def reading_of(task: Task, reply: str) -> Reading:
    with errors_as_faults(task):
        return task.read(reply)


def candidates_of(task: Task, reply: str) -> list[str]:
    with errors_as_faults(task):
        return task.candidates(reply)
