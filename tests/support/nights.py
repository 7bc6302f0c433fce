"""A provider that lists its models, a webhook, and quick ways to make a baseline."""

from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

from aiohttp import web

from lostconv_assets.config.file import load_config
from lostconv_assets.config.options import RunOptions
from lostconv_assets.home import Home
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.store.warehouse import publish
from tests.support.provider import Provider, Received, Status


class ListingProvider(Provider):
    """`page(query)` returns the JSON of a GET, or a response; by default, `models` two at a time."""

    def __init__(self, respond=None, models=(), page=None):
        super().__init__(respond)
        self.models, self.page, self.listings = list(models), page or self._two_at_a_time, []

    async def _start(self):
        app = web.Application()
        app.router.add_post("/{path:.*}", self._handle)
        app.router.add_get("/{path:.*}", self._list)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _list(self, http):
        self.listings.append(Received(dict(http.query), http.headers, http.path))
        page = self.page(http.query)
        return page if isinstance(page, web.Response) else web.json_response(page)

    def _two_at_a_time(self, query):
        start = self.models.index(query["after"]) + 1 if "after" in query else 0
        listed = [{"id": name, "created": number} for number, name in enumerate(self.models)]
        return {"data": listed[start : start + 2], "has_more": start + 2 < len(listed)}

    def models_called(self, since=0):
        """In the order of their first call."""
        return list(dict.fromkeys(request.body["model"] for request in self.requests[since:]))


class Webhook(Provider):
    SECRET = "T0SECRET0PATH"

    def __init__(self):
        super().__init__(lambda request: Status(self.status, b"ok"))
        self.status = 200

    @property
    def address(self):
        return f"{self.url}/services/{self.SECRET}"

    @property
    def texts(self):
        return [request.body["text"] for request in self.requests]


def evaluate(run):
    """The work of the three assets, where Dagster's history would take most of a test's time."""
    run.simulate()
    run.extract()
    run.score()


def bare_run(model, **options):
    launch = Launch(
        RunSpec(options=RunOptions(**options), config=load_config(), home=Home.from_environment()), Mock()
    )
    with closing(ModelRun(launch, model)) as run:
        evaluate(run)
    publish(launch.home)


def endpoint(provider):
    return f'api_base = "{provider.url}"\nretry_seconds = 0.001\n'


def files_holding(text, folder):
    return [path for path in Path(folder).rglob("*") if path.is_file() and text.encode() in path.read_bytes()]
