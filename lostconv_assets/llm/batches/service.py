"""What a run asks of a provider's batch service. Each method is one try, and raises HttpError or NoReply."""

from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from lostconv_assets.llm.transport import HttpError

Json = dict[str, Any]


@dataclass(frozen=True)
class Submission:
    """A batch as we send it."""

    key: str
    """Our name for it: 16 hex digits. Each request's custom id is this, a hyphen and its number."""
    lines: Path
    """One line a request, as `BatchService.line` wrote it."""
    n_requests: int
    path: str
    """That of a live request, such as `/v1/chat/completions`."""
    headers: Mapping[str, str]
    """Those of a live request that change how it is read, such as `anthropic-beta`. None holds a key."""


@dataclass(frozen=True)
class Search:
    """What the provider's list says of a submission whose answer was never heard."""

    batch_id: str | None = None
    """Set only where the batch is surely that submission."""
    is_undecided: bool = False
    """A batch may be it, which shows only once that has ended."""


@dataclass(frozen=True)
class Status:
    has_ended: bool
    n_done: int
    refusal: HttpError | None = None
    """Why the whole batch failed. None of its requests was then run."""
    is_cancelled: bool = False


@dataclass(frozen=True)
class Result:
    custom_id: str
    outcome: Json | HttpError | Literal["not run"]
    """The body or the error that a live request would have had; or it expired or was cancelled, unbilled."""


class BatchService(Protocol):
    most_requests: int
    most_bytes: int
    """Of the file of lines."""

    def line(self, custom_id: str, path: str, body: Json) -> bytes:
        """It ends with its only newline."""

    async def newest(self) -> float:
        """When the account's last batch was made, by the provider's clock. 0 if it has none."""

    async def prepare(self, submission: Submission) -> str | None:
        """What must come before `submit` and is never billed, such as an upload. Gives the file's id."""

    async def submit(self, submission: Submission, file_id: str | None) -> str:
        """Gives the batch's id."""

    async def find(self, submission: Submission, since: float, others: Collection[str]) -> Search:
        """`since` is what `newest` gave before it was sent. `others` are batches known not to be it."""

    async def status(self, batch_id: str) -> Status: ...

    def results(self, batch_id: str) -> AsyncIterator[Result]:
        """Of a batch that has ended, in any order, streamed. A request may have none."""

    async def cancel(self, batch_id: str) -> None:
        """It does nothing to a batch that has ended. What is done by then is billed, and has its result."""

    async def discard(self, batch_id: str) -> None:
        """Delete the files that the provider keeps for a batch whose results are saved."""

    async def close(self) -> None: ...
