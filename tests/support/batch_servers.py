"""Loopback servers that keep to OpenAI's and Anthropic's contracts, for batches and for live calls.

with OpenaiServer(sums.adds_up) as server:
    server.hold()
    ...  # run with server.environment(), or with server.api_base
    server.release()
assert {each.delivery for each in server.billed} == {"batch"}

The levers are those of BatchProvider.
"""

import json
import re
from collections import Counter
from datetime import UTC, datetime

from aiohttp import web

from tests.support.batch_bodies import (
    anthropic_message,
    anthropic_messages,
    chat_completion,
    chat_messages,
    response_messages,
    response_object,
)
from tests.support.batch_provider import CANCELLED, EXPIRED, BatchProvider
from tests.support.provider import Status

DAY_SECONDS = 86_400
ANTHROPIC_ERRORS = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


class OpenaiServer(BatchProvider):
    """A bad file makes a batch that then fails, as at OpenAI."""

    most_requests, most_bytes = 50_000, 200_000_000
    live_paths = ("/v1/chat/completions", "/v1/responses")
    batch_prefix, cursor, too_late_status = "batch_", "after", 409

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.files = {}
        """What was uploaded and is not deleted, by id."""
        self.has_flex = True
        """Without it, a request for flex is served, and billed, as a live one."""
        self._deleted = set()

    @property
    def api_base(self):
        return self.url

    def environment(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": self.key or "any"}

    def routes(self):
        return [
            web.post("/v1/files", self._upload),
            web.get("/v1/files/{id}/content", self._content),
            web.delete("/v1/files/{id}", self._delete),
            web.post("/v1/batches", self._create),
            web.get("/v1/batches", self._list),
            web.get("/v1/batches/{id}", self._poll),
            web.post("/v1/batches/{id}/cancel", self._cancel),
        ]

    def check_headers(self, headers):
        if self.key and (given := headers.get("Authorization", "")) != f"Bearer {self.key}":
            return Status(401, f"Incorrect API key provided: {given.removeprefix('Bearer ')}.")
        return None

    def check_body(self, request):
        for name in ("model", "input" if request.path == "/v1/responses" else "messages"):
            if name not in request.body:
                return Status(400, f"Missing required parameter: '{name}'.")
        for name in ("extra_body", "extra_headers", "base_model", "max_retries"):
            if name in request.body:
                return Status(400, f"Unknown parameter: '{name}'.")
        return None

    def error_body(self, status):
        if isinstance(status.body, dict):
            return status.body
        return {
            "error": {"message": status.body, "type": "invalid_request_error", "param": None, "code": None}
        }

    def live_delivery(self, body):
        return "flex" if body.get("service_tier") == "flex" and self.has_flex else "live"

    def messages_of(self, request):
        return (response_messages if request.path == "/v1/responses" else chat_messages)(request.body)

    def reply_body(self, request, reply, billed):
        body = (response_object if request.path == "/v1/responses" else chat_completion)(reply, billed)
        return body | {"service_tier": "flex" if billed.delivery == "flex" else "default"}

    def describe(self, batch):
        outcomes = batch.outcomes.values()
        if not batch.has_ended:
            status = "cancelling" if batch.is_cancelled else "in_progress" if batch.n_polls else "validating"
        elif batch.failure or batch.is_cancelled:
            status = "failed" if batch.failure else "cancelled"
        else:
            status = "expired" if EXPIRED in outcomes else "completed"
        n_replies = sum(isinstance(outcome, dict) for outcome in outcomes)
        n_errors = len(batch.rows()) - n_replies
        total = 0 if batch.failure else len(batch.requests)
        error = dict(zip(("code", "message"), batch.failure, strict=True)) if status == "failed" else None
        return {
            "id": batch.id,
            "object": "batch",
            "endpoint": batch.path,
            "input_file_id": batch.fields.get("input_file_id", "file-theirs"),
            "completion_window": "24h",
            "status": status,
            "created_at": int(batch.created_at),
            "metadata": batch.fields.get("metadata"),
            "output_file_id": f"file-output-{batch.id}" if n_replies else None,
            "error_file_id": f"file-error-{batch.id}" if n_errors else None,
            "errors": error and {"object": "list", "data": [error]},
            "request_counts": {"total": total, "completed": n_replies, "failed": n_errors},
        }

    async def _upload(self, http):
        form = await http.post()
        with form["file"].file as file:
            content, name = file.read(), form["file"].filename
        if form["purpose"] != "batch" or not name.endswith(".jsonl"):
            return Status(400, "Invalid file format for Batch API. Must be .jsonl")
        if len(content) > self.most_bytes:
            return Status(413, "The file is too large.")
        if outcome := await self._event("upload"):
            return outcome
        self.files[file_id := self._id("file-")] = content
        return {"id": file_id, "object": "file", "bytes": len(content), "filename": name, "purpose": "batch"}

    async def _create(self, http):
        fields = await http.json()
        if outcome := await self._event("before_create"):
            return outcome
        if fields["endpoint"] not in self.live_paths or fields["completion_window"] != "24h":
            return Status(400, "Invalid 'endpoint' or 'completion_window'.")
        if fields["input_file_id"] not in self.files:
            return Status(400, "Invalid 'input_file_id'.")
        requests, code = self._read(self.files[fields["input_file_id"]], fields["endpoint"])
        failure = (
            (code, "The file is not valid.") if code else self._failures.pop(0) if self._failures else None
        )
        return await self._begin(
            self._add(requests, fields["endpoint"], headers=http.headers, fields=fields, failure=failure)
        )

    def _read(self, content, endpoint):
        """The file's requests, or the code of what is wrong with it."""
        try:
            rows = [json.loads(line) for line in content.splitlines()]
            requests = {row["custom_id"]: row["body"] for row in rows}
            faults = {
                "empty_file": not rows,
                "too_many_tasks": len(rows) > self.most_requests,
                "invalid_custom_id": not all(isinstance(each, str) and each for each in requests),
                "duplicate_custom_id": len(requests) < len(rows),
                "url_mismatch": any((row["method"], row["url"]) != ("POST", endpoint) for row in rows),
                "model_mismatch": len({body["model"] for body in requests.values()}) > 1,
            }
        except (ValueError, KeyError):
            return {}, "invalid_json_line"
        return requests, next((code for code, is_found in faults.items() if is_found), None)

    async def _content(self, http):
        for batch in self.batches:
            for kind in ("output", "error"):
                if http.match_info["id"] == f"file-{kind}-{batch.id}" not in self._deleted:
                    rows = [row for row in batch.rows() if isinstance(row[1], dict) == (kind == "output")]
                    return await self._download(http, batch, [self._row(*row) for row in rows])
        return Status(404, "No such File object.")

    def _row(self, custom_id, outcome):
        row = {"id": f"batch_req_{custom_id}", "custom_id": custom_id, "response": None, "error": None}
        if outcome in (EXPIRED, CANCELLED):
            return row | {"error": {"code": f"batch_{outcome}", "message": "This request was not executed."}}
        code, body = (200, outcome) if isinstance(outcome, dict) else (outcome.code, self.error_body(outcome))
        return row | {"response": {"status_code": code, "request_id": "req", "body": body}}

    async def _delete(self, http):
        if (file_id := http.match_info["id"]) in self._deleted:
            return Status(404, "No such File object.")
        self._deleted.add(file_id)
        self.files.pop(file_id, None)
        return {"id": file_id, "object": "file", "deleted": True}


class AnthropicServer(BatchProvider):
    """A bad batch is refused at once and never made, as at Anthropic. So is one that is to fail."""

    most_requests, most_bytes = 100_000, 256_000_000
    live_paths = ("/v1/messages",)
    batch_prefix, cursor, too_late_status = "msgbatch_", "after_id", 400

    results_origin = None
    """Set it to play a gateway that passes on the provider's own `results_url`."""

    @property
    def api_base(self):
        return self.origin

    def environment(self):
        return {"ANTHROPIC_API_BASE": self.origin, "ANTHROPIC_API_KEY": self.key or "any"}

    def routes(self):
        return [
            web.post("/v1/messages/batches", self._create),
            web.get("/v1/messages/batches", self._list),
            web.get("/v1/messages/batches/{id}", self._poll),
            web.delete("/v1/messages/batches/{id}", self._delete),
            web.get("/v1/messages/batches/{id}/results", self._results),
            web.post("/v1/messages/batches/{id}/cancel", self._cancel),
        ]

    def check_headers(self, headers):
        given = headers.get("x-api-key") or headers.get("Authorization", "").removeprefix("Bearer ")
        if self.key and given != self.key:
            return Status(401, "invalid x-api-key")
        return (
            None if "anthropic-version" in headers else Status(400, "anthropic-version: header is required")
        )

    def check_body(self, request):
        for name in ("model", "max_tokens", "messages"):
            if name not in request.body:
                return Status(400, f"{name}: Field required")
        if any(message["role"] not in ("user", "assistant") for message in request.body["messages"]):
            return Status(400, "messages: Unexpected role.")
        return None

    def error_body(self, status):
        if isinstance(status.body, dict):
            return status.body
        kind = ANTHROPIC_ERRORS.get(status.code, "api_error")
        return {"type": "error", "error": {"type": kind, "message": status.body}}

    def live_delivery(self, body):
        return "live"

    def messages_of(self, request):
        return anthropic_messages(request.body)

    def reply_body(self, request, reply, billed):
        return anthropic_message(reply, billed)

    def describe(self, batch):
        counts = Counter(self._result(outcome)["type"] for outcome in batch.outcomes.values())
        counts["processing"] = 0 if batch.has_ended else len(batch.requests)
        url = f"{self.results_origin or self.origin}/v1/messages/batches/{batch.id}/results"
        status = "ended" if batch.has_ended else "canceling" if batch.is_cancelled else "in_progress"
        return {
            "id": batch.id,
            "type": "message_batch",
            "processing_status": status,
            "request_counts": {
                name: counts[name] for name in ("processing", "succeeded", "errored", "canceled", "expired")
            },
            "created_at": (made := datetime.fromtimestamp(batch.created_at, UTC).isoformat()),
            "cancel_initiated_at": made if batch.is_cancelled else None,
            "expires_at": datetime.fromtimestamp(batch.created_at + DAY_SECONDS, UTC).isoformat(),
            "results_url": url if batch.has_ended else None,
        }

    async def _create(self, http):
        content = await http.read()
        if outcome := await self._event("before_create"):
            return outcome
        if len(content) > self.most_bytes:
            return Status(413, "Request exceeds the maximum allowed number of bytes.")
        rows = json.loads(content)["requests"]
        requests = {row["custom_id"]: row["params"] for row in rows}
        if not 0 < len(rows) <= self.most_requests:
            return Status(400, f"requests: List should have 1 to {self.most_requests} items")
        if not all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", custom_id) for custom_id in requests):
            return Status(400, "custom_id: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'")
        if len(requests) < len(rows):
            return Status(400, "requests: custom_ids must be unique within a batch")
        if self._failures:
            code, message = self._failures.pop(0)
            return Status(429 if code == "token_limit_exceeded" else 400, message)
        return await self._begin(self._add(requests, "/v1/messages", headers=http.headers))

    async def _results(self, http):
        if not ((batch := self._named(http)) and batch.has_ended):
            return Status(404, "That batch has no results.")
        rows = [{"custom_id": name, "result": self._result(outcome)} for name, outcome in batch.rows()]
        return await self._download(http, batch, rows)

    def _result(self, outcome):
        if isinstance(outcome, dict):
            return {"type": "succeeded", "message": outcome}
        if isinstance(outcome, Status):
            return {"type": "errored", "error": self.error_body(outcome)}
        return {"type": "canceled" if outcome == CANCELLED else "expired"}

    async def _delete(self, http):
        if not (batch := self._named(http)):
            return Status(404, "No such batch.")
        if not batch.has_ended:
            return Status(400, "A batch cannot be deleted while it is processing.")
        batch.is_deleted = True
        return {"id": batch.id, "type": "message_batch_deleted"}
