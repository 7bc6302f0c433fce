import asyncio

import pytest

from lostconv_assets.config.models import Model
from lostconv_assets.llm.budget import Budget
from lostconv_assets.llm.pool import ModelPool
from lostconv_assets.records import Request


class Bench:
    """Runs calls through a fresh pool, on one transport."""

    def __init__(self, home, prefix):
        self.home = home
        self.prefix = prefix
        self.warnings = []

    def model(self, provider, **fields):
        name = f"{self.prefix}/tested"
        return Model(**{"id": name, "name": name, "api_base": provider.url, "retry_seconds": 0.002, **fields})

    def request(self, text="Hello", max_tokens=100):
        return Request(messages=[{"role": "user", "content": text}], temperature=1.0, max_tokens=max_tokens)

    def run(self, scenario, budget=5.0):
        self.budget = Budget(budget)
        self.pool = ModelPool(self.home, self.budget, self.warnings.append)

        async def closing():
            try:
                async with asyncio.timeout(120):
                    return await scenario(self.pool)
            finally:
                await self.pool.close()

        return asyncio.run(closing())

    def ask(self, model, text="Hello"):
        return self.run(lambda pool: pool.complete(model, self.request(text)))

    def ask_all(self, model, texts, budget=5.0):
        """Each call's reply or error."""

        def together(pool):
            calls = [pool.complete(model, self.request(str(text))) for text in texts]
            return asyncio.gather(*calls, return_exceptions=True)

        return self.run(together, budget)


@pytest.fixture(params=["hosted_vllm", "openai"], ids=["direct", "litellm"])
def bench(request, home):
    return Bench(home, request.param)


@pytest.fixture
def litellm_bench(home):
    return Bench(home, "openai")
