"""Anthropic's Message Batches API: the requests go in one call, and a batch carries no name of ours."""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Mapping
from contextlib import aclosing
from typing import BinaryIO
from urllib.parse import quote

import anthropic
import httpx2
from anthropic.types.messages import MessageBatch

from lostconv_assets.config.models import Model
from lostconv_assets.llm.batches.connection import (
    PAGE_SIZE,
    SUBMIT_TIMEOUT,
    TIMEOUT,
    Connection,
    first_set,
    headers_in,
    json_line,
    json_rows,
    required,
    unless_gone,
)
from lostconv_assets.llm.batches.service import Json, Result, Search, Status, Submission
from lostconv_assets.llm.transport import HttpError

USUAL_ADDRESS = "https://api.anthropic.com"
BATCHES = "/v1/messages/batches"
OPENING, CLOSING = b'{"requests":[', b"]}"
CHUNK_BYTES = 2**20
STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}
"""What a live request gets with each type of error."""


class AnthropicService:
    most_requests = 100_000
    most_bytes = 256_000_000 - len(OPENING + CLOSING)

    def __init__(self, model: Model, headers: Mapping[str, str]) -> None:
        variables = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]
        self._connection = Connection(model, headers, variables, anthropic.APIError)
        address = model.api_base or first_set("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL") or USUAL_ADDRESS
        options = self._connection.client_options(ambient=headers_in("ANTHROPIC_CUSTOM_HEADERS"))
        self._client = anthropic.AsyncAnthropic(
            api_key=self._connection.key,
            base_url=address.rstrip("/").removesuffix("/v1/messages"),
            timeout=TIMEOUT,
            max_retries=0,
            open_telemetry=False,
            http_client=anthropic.DefaultAsyncHttpxClient(**options),
        )

    def line(self, custom_id: str, path: str, body: Json) -> bytes:
        return json_line({"custom_id": custom_id, "params": body})

    async def newest(self) -> float:
        with self._connection.translating():
            page = await self._client.messages.batches.list(limit=1)
            return page.data[0].created_at.timestamp() if len(page.data) else 0.0

    async def prepare(self, submission: Submission) -> None:
        return None

    async def submit(self, submission: Submission, file_id: str | None) -> str:
        # The SDK's `create` would hold the requests in memory several times over.
        n_bytes = submission.lines.stat().st_size - 1
        headers = {**submission.headers, "Content-Length": str(len(OPENING) + n_bytes + len(CLOSING))}
        with submission.lines.open("rb") as lines, self._connection.translating():
            batch = await self._client.post(
                BATCHES,
                cast_to=MessageBatch,
                content=_as_one_object(lines, n_bytes),
                options={
                    "headers": headers | {"Content-Type": "application/json"},
                    "timeout": SUBMIT_TIMEOUT,
                },
            )
            return required(batch.id)

    async def find(self, submission: Submission, since: float, others: Collection[str]) -> Search:
        is_undecided = False
        for batch in await self._made_since(since):
            if (
                batch.id in others
                or _n_done(batch) + batch.request_counts.processing != submission.n_requests
            ):
                continue
            if batch.processing_status != "ended":
                is_undecided = True
            elif (await self._any_custom_id(batch.id)).startswith(f"{submission.key}-"):
                return Search(batch.id)
        return Search(is_undecided=is_undecided)

    async def status(self, batch_id: str) -> Status:
        with self._connection.translating():
            batch = await self._client.messages.batches.retrieve(batch_id)
            return Status(
                has_ended=required(batch.processing_status) == "ended",
                n_done=_n_done(batch),
                is_cancelled=batch.cancel_initiated_at is not None,
            )

    async def results(self, batch_id: str) -> AsyncGenerator[Result]:
        with self._connection.translating():
            # The SDK's `results` sends the key to the batch's `results_url`, which behind a gateway is
            # another host.
            response = await self._client.get(
                f"{BATCHES}/{quote(batch_id, safe='')}/results", cast_to=httpx2.Response, stream=True
            )
            try:
                async for row in json_rows(response.aiter_bytes()):
                    yield _result(row)
            finally:
                await response.aclose()

    async def cancel(self, batch_id: str) -> None:
        try:
            with self._connection.translating():
                await self._client.messages.batches.cancel(batch_id)
        except HttpError:
            with self._connection.translating():
                batch = await self._client.messages.batches.retrieve(batch_id)
            if batch.processing_status not in ("canceling", "ended"):
                raise

    async def discard(self, batch_id: str) -> None:
        with unless_gone(), self._connection.translating():
            await self._client.messages.batches.delete(batch_id)

    async def close(self) -> None:
        await self._client.close()

    async def _made_since(self, since: float) -> list[MessageBatch]:
        batches: list[MessageBatch] = []
        with self._connection.translating():
            first = await self._client.messages.batches.list(limit=PAGE_SIZE)
            async for page in first.iter_pages():
                for batch in page.data:  # an answer with no list is an error, never "not there"
                    if batch.created_at.timestamp() < since:
                        return batches
                    batches.append(batch)
        return batches

    async def _any_custom_id(self, batch_id: str) -> str:
        """Empty if its results are gone."""
        with unless_gone():
            async with aclosing(self.results(batch_id)) as results:
                async for result in results:
                    return result.custom_id
        return ""


async def _as_one_object(lines: BinaryIO, n_bytes: int) -> AsyncIterator[bytes]:
    """`n_bytes` leaves out the last newline. Each other one becomes a comma."""
    yield OPENING
    while chunk := lines.read(min(CHUNK_BYTES, n_bytes - lines.tell())):
        yield chunk.replace(b"\n", b",")
    yield CLOSING


def _n_done(batch: MessageBatch) -> int:
    counts = batch.request_counts
    return counts.succeeded + counts.errored + counts.canceled + counts.expired


def _result(row: Json) -> Result:
    result = row["result"]
    if result["type"] == "succeeded":
        return Result(row["custom_id"], result["message"])
    if result["type"] in ("canceled", "expired"):
        return Result(row["custom_id"], "not run")
    body = result.get("error") or {}
    status = STATUSES.get(body.get("error", body).get("type"), 500)
    return Result(row["custom_id"], HttpError(status, json.dumps(body), {}))
