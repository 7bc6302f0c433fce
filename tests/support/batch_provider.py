"""What the servers in batch_servers.py share: the batches, the bill, and the levers that a test pulls."""

import asyncio
import itertools
import json
import random
import threading
import time
from collections import defaultdict
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.provider import Completion, Drop, Provider, Received, Status
from tests.support.vendors import KEY

EVENTS = ("upload", "before_create", "after_create", "poll", "results", "list", "cancel")
EXPIRED = "expired"
CANCELLED = "cancelled"
MISSING = "missing"
"""Not run, and with no row in the results."""
LOST = "lost"
"""Run and billed, yet with no row in the results."""


@dataclass
class Billed:
    body: dict
    messages: list
    """In OpenAI's shape, with plain text."""
    delivery: str
    """`live`, `flex` or `batch`."""
    prompt_tokens: int
    completion_tokens: int
    custom_id: str | None = None


@dataclass
class Batch:
    id: str
    created_at: float
    requests: dict
    """Each body by its custom id."""
    path: str
    headers: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)
    """What else it was made with, such as `metadata`."""
    outcomes: dict = field(default_factory=dict)
    """By custom id: a reply's body, a Status, or one of the constants above."""
    failure: tuple | None = None
    """The code and message of a batch that failed as a whole."""
    has_ended: bool = False
    is_cancelled: bool = False
    is_foreign: bool = False
    is_deleted: bool = False
    n_polls: int = 0

    def rows(self):
        """The custom ids with their outcomes, shuffled."""
        rows = [row for row in self.outcomes.items() if row[1] not in (MISSING, LOST)]
        random.Random(self.id).shuffle(rows)
        return rows


class BatchProvider(Provider):
    """`reply(request)` gives a text, a Completion or a Status, for live and batched requests alike.

    A batch is run, and billed, as soon as it is made, whether or not anyone asks for its results. It has
    ended at the first poll, unless it is held.
    """

    most_requests: int
    most_bytes: int

    def __init__(self, reply, key=KEY):
        """With `key=None` it takes any."""
        super().__init__(reply)
        self.key = key
        self.billed, self.batches = [], []
        self.calls = []
        """The method, path and headers of each HTTP request."""
        self.fate = lambda request: None
        """Of a batched request: None to run it, a Status to fail it, or EXPIRED, MISSING or LOST."""
        self.n_done_at_cancel = 0
        self.page_size = 100
        """The most that a page of the list holds, whatever is asked for."""
        self.clock = time.time
        self._is_holding = False
        self._failures = []
        self._hooks = defaultdict(list)
        self._numbers = itertools.count(1)
        self._lock = threading.RLock()

    @property
    def origin(self):
        return self.url.removesuffix("/v1")

    def hold(self):
        """Batches made from now on stay in progress, unbilled, until `release`."""
        self._is_holding = True

    def release(self, *batches, keep_holding=False):
        """Runs these batches, or all that are in progress."""
        with self._lock:
            self._is_holding = self._is_holding and (keep_holding or bool(batches))
            for batch in batches or self.batches:
                self._finish(batch)

    def fail_next_batch(self, code="invalid_request", message="The batch is not valid."):
        """None of its requests is run. The code of a full queue is `token_limit_exceeded`."""
        self._failures.append((code, message))

    def add_foreign(self, n_requests, has_ended=True):
        """Someone else's batch in the same account. It is never in `billed`."""
        requests = {f"theirs-{number}": {} for number in range(n_requests)}
        with self._lock:
            batch = self._add(requests, self.live_paths[0], is_foreign=True)
            if has_ended:
                self._finish(batch)
        return batch

    def on(self, event, callback, times=None):
        """`callback(batch)` runs in a thread of its own, and the server's answer waits for it.

        `batch` is None at upload, before_create and list. If it returns Drop() or a Status, that is the
        answer, and the server does no more: at before_create, no batch is made. Otherwise the server goes
        on, even if the client is dead by then. At results, Drop() cuts the download off halfway.
        """
        assert event in EVENTS
        self._hooks[event].append((callback, itertools.count(), times))

    async def _start(self):
        app = web.Application(client_max_size=2**29, middlewares=[self._guard])
        app.add_routes([*(web.post(path, self._live) for path in self.live_paths), *self.routes()])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    @web.middleware
    async def _guard(self, http, handler):
        self.calls.append((http.method, http.path, http.headers))
        outcome = self.check_headers(http.headers) or await handler(http)
        if isinstance(outcome, Drop):
            if http.transport:
                http.transport.abort()
            return web.Response()
        if isinstance(outcome, Status):
            return web.json_response(self.error_body(outcome), status=outcome.code, headers=outcome.headers)
        return web.json_response(outcome) if isinstance(outcome, dict) else outcome

    async def _live(self, http):
        body = await http.json()
        self.requests.append(request := Received(body, http.headers, http.path))
        await asyncio.sleep(self.latency)
        return self._run(request, self.live_delivery(body))

    def _run(self, request, delivery, custom_id=None):
        if refusal := self.check_body(request):
            return refusal
        plain = self._plain(request)
        reply = self.respond(plain)
        if isinstance(reply, Status | Drop):
            return reply
        reply = Completion(reply) if isinstance(reply, str) else reply
        read = 1 + sum(len(each["content"] or "") for each in plain.messages) // 4
        billed = Billed(
            request.body, plain.messages, delivery, read, 1 + len(reply.text or "") // 4, custom_id
        )
        self.billed.append(billed)
        return self.reply_body(request, reply, billed)

    def _plain(self, request):
        return Received(request.body | {"messages": self.messages_of(request)}, request.headers, request.path)

    def _add(self, requests, path, **fields):
        with self._lock:
            self.batches.append(Batch(self._id(self.batch_prefix), self.clock(), requests, path, **fields))
            return self.batches[-1]

    def _id(self, prefix):
        return f"{prefix}{next(self._numbers):06d}"

    async def _begin(self, batch):
        """Gives the answer to the request that made it."""
        with self._lock:
            answer = self.describe(batch)
            if batch.failure or not self._is_holding:
                self._finish(batch)
        return await self._event("after_create", batch) or answer

    def _finish(self, batch, n_run=None):
        with self._lock:
            if batch.has_ended:
                return
            for number, (custom_id, body) in enumerate({} if batch.failure else batch.requests.items()):
                request = Received(body, batch.headers, batch.path)
                if batch.is_foreign or (n_run is not None and number >= n_run):
                    fate = EXPIRED if batch.is_foreign else CANCELLED
                else:
                    fate = self.check_body(request) or self.fate(self._plain(request))
                outcome = self._run(request, "batch", custom_id) if fate in (None, LOST) else None
                batch.outcomes[custom_id] = fate or outcome
            batch.has_ended = True

    def _named(self, http):
        return next((each for each in self._listed() if each.id == http.match_info["id"]), None)

    def _listed(self):
        return [batch for batch in reversed(self.batches) if not batch.is_deleted]

    async def _poll(self, http):
        if not (batch := self._named(http)):
            return Status(404, "No such batch.")
        batch.n_polls += 1
        if outcome := await self._event("poll", batch):
            return outcome
        with self._lock:
            return self.describe(batch)

    async def _list(self, http):
        if outcome := await self._event("list"):
            return outcome
        with self._lock:
            batches = self._listed()
            if after := http.query.get(self.cursor):
                batches = batches[[batch.id for batch in batches].index(after) + 1 :]
            size = min(int(http.query.get("limit", 20)), self.page_size)
            page = [self.describe(batch) for batch in batches[:size]]
        first, last = (page[0]["id"], page[-1]["id"]) if page else (None, None)
        return {"data": page, "has_more": len(batches) > size, "first_id": first, "last_id": last}

    async def _cancel(self, http):
        if not (batch := self._named(http)):
            return Status(404, "No such batch.")
        if outcome := await self._event("cancel", batch):
            return outcome
        with self._lock:
            if batch.has_ended:
                return Status(self.too_late_status, "Cannot cancel a batch that has ended.")
            batch.is_cancelled = True
            answer = self.describe(batch)
            self._finish(batch, self.n_done_at_cancel)
        return answer

    async def _download(self, http, batch, rows):
        content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
        outcome = await self._event("results", batch)
        if not isinstance(outcome, Drop):
            return outcome or web.Response(body=content, content_type="application/binary")
        response = web.StreamResponse(headers={"Content-Length": str(len(content))})
        response.force_close()
        with suppress(ConnectionError):
            await response.prepare(http)
            await response.write(content[: len(content) // 2])
        return response

    async def _event(self, event, batch=None):
        for callback, counter, times in list(self._hooks[event]):
            if times is None or next(counter) < times:
                outcome = await asyncio.wrap_future(_in_a_thread(callback, batch))
                if isinstance(outcome, Drop | Status):
                    return outcome
        return None


def _in_a_thread(callback, batch):
    """A daemon, so that a callback which is never unblocked does not hang the tests."""
    future = Future()
    future.set_running_or_notify_cancel()

    def run():
        try:
            future.set_result(callback(batch))
        except BaseException as error:
            future.set_exception(error)
            raise

    threading.Thread(target=run, daemon=True).start()
    return future
