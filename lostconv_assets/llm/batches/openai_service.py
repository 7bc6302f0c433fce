"""OpenAI's Batch API: a file of requests goes up, and a file each of replies and of errors comes back."""

import json
from collections.abc import AsyncIterator, Collection, Mapping
from typing import Any, cast
from urllib.parse import urlsplit

import openai
from openai.types import Batch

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

USUAL_ADDRESS = "https://api.openai.com/v1"
KEY_FIELD = "lostconv_submission"
"""Where a batch's metadata holds our name for it."""
ENDED = {"completed", "failed", "expired", "cancelled"}
CANCELLABLE = {"validating", "in_progress"}
NOT_RUN = {"batch_expired", "batch_cancelled"}
QUEUE_IS_FULL = {"token_limit_exceeded", "request_limit_exceeded"}


class OpenaiService:
    most_requests = 50_000
    most_bytes = 200_000_000

    def __init__(self, model: Model, headers: Mapping[str, str]) -> None:
        self._connection = Connection(model, headers, ["OPENAI_API_KEY"], openai.APIError)
        is_elsewhere = model.api_base and urlsplit(model.api_base).hostname != "api.openai.com"
        ambient = headers_in("OPENAI_CUSTOM_HEADERS") if is_elsewhere else {}
        address = model.api_base or first_set("OPENAI_BASE_URL", "OPENAI_API_BASE") or USUAL_ADDRESS
        self._client = openai.AsyncOpenAI(
            api_key=self._connection.key,
            base_url=address.rstrip("/").removesuffix("/chat/completions"),
            organization=first_set("OPENAI_ORGANIZATION"),  # LiteLLM reads it; the SDK has another name
            timeout=TIMEOUT,
            max_retries=0,
            http_client=openai.DefaultAsyncHttpxClient(**self._connection.client_options(ambient)),
        )
        if is_elsewhere:
            self._client.organization = self._client.project = None

    def line(self, custom_id: str, path: str, body: Json) -> bytes:
        return json_line({"custom_id": custom_id, "method": "POST", "url": _endpoint(path), "body": body})

    async def newest(self) -> float:
        with self._connection.translating():
            page = await self._client.batches.list(limit=1)
            return float(page.data[0].created_at) if len(page.data) else 0.0

    async def prepare(self, submission: Submission) -> str:
        with submission.lines.open("rb") as lines, self._connection.translating():
            file = await self._client.files.create(
                file=(f"lostconv-{submission.key}.jsonl", lines), purpose="batch", timeout=SUBMIT_TIMEOUT
            )
            return required(file.id)

    async def submit(self, submission: Submission, file_id: str | None) -> str:
        assert file_id
        with self._connection.translating():
            batch = await self._client.batches.create(
                input_file_id=file_id,
                endpoint=cast(Any, _endpoint(submission.path)),
                completion_window="24h",
                metadata={KEY_FIELD: submission.key},
                extra_headers=submission.headers,
                timeout=SUBMIT_TIMEOUT,
            )
            return required(batch.id)

    async def find(self, submission: Submission, since: float, others: Collection[str]) -> Search:
        with self._connection.translating():
            first = await self._client.batches.list(limit=PAGE_SIZE)
            async for page in first.iter_pages():
                for batch in page.data:  # an answer with no list is an error, never "not there"
                    if batch.created_at < since:
                        return Search()
                    if batch.id not in others and (batch.metadata or {}).get(KEY_FIELD) == submission.key:
                        return Search(batch.id)
        return Search()

    async def status(self, batch_id: str) -> Status:
        batch = await self._retrieve(batch_id)
        counts = batch.request_counts
        # One that failed after it began has results, which were billed.
        is_refused = batch.status == "failed" and not (batch.output_file_id or (counts and counts.completed))
        return Status(
            has_ended=batch.status in ENDED,
            n_done=counts.completed + counts.failed if counts else 0,
            refusal=_refusal(batch) if is_refused else None,
            is_cancelled=batch.status in ("cancelling", "cancelled"),
        )

    async def results(self, batch_id: str) -> AsyncIterator[Result]:
        batch = await self._retrieve(batch_id)
        with self._connection.translating():
            for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
                async with self._client.files.with_streaming_response.content(file_id) as response:
                    async for row in json_rows(response.iter_bytes()):
                        yield _result(row)

    async def cancel(self, batch_id: str) -> None:
        try:
            with self._connection.translating():
                await self._client.batches.cancel(batch_id)
        except HttpError:
            if (await self._retrieve(batch_id)).status in CANCELLABLE:
                raise

    async def discard(self, batch_id: str) -> None:
        with unless_gone():
            batch = await self._retrieve(batch_id)
            for file_id in filter(None, (batch.input_file_id, batch.output_file_id, batch.error_file_id)):
                with unless_gone(), self._connection.translating():
                    await self._client.files.delete(file_id)

    async def close(self) -> None:
        await self._client.close()

    async def _retrieve(self, batch_id: str) -> Batch:
        with self._connection.translating():
            batch = await self._client.batches.retrieve(batch_id)
            required(batch.status)
            return batch


def _endpoint(path: str) -> str:
    """A batch names it as OpenAI does, whatever prefix a gateway's address has."""
    return "/v1/responses" if path.endswith("/responses") else "/v1/chat/completions"


def _refusal(batch: Batch) -> HttpError:
    errors = batch.errors.data if batch.errors else None
    code, message = (errors[0].code, errors[0].message) if errors else (None, "The batch failed.")
    body = json.dumps({"error": {"code": code, "message": message}})
    return HttpError(429 if code in QUEUE_IS_FULL else 400, body, {})


def _result(row: Json) -> Result:
    response, error = row.get("response") or {}, row.get("error") or {}
    if response.get("status_code") == 200:
        return Result(row["custom_id"], response["body"])
    if error.get("code") in NOT_RUN:
        return Result(row["custom_id"], "not run")
    body = json.dumps(response.get("body") or {"error": error})
    return Result(row["custom_id"], HttpError(response.get("status_code") or 500, body, {}))
