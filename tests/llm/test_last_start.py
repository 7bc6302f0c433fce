"""Processes that share a home keep to a model's rates together."""

import asyncio
import time

from lostconv_assets.config.models import Model
from lostconv_assets.llm.last_start import RECORD, LastStart
from lostconv_assets.llm.routes import Routes


def test_the_routes_of_one_home_space_their_calls_together(home):
    model = Model(name="helper", id="hosted_vllm/x", api_base="http://127.0.0.1:1", requests_per_minute=1200)

    async def start_three():
        throttle = Routes(home).endpoint(model).throttle
        for _ in range(3):
            await throttle.pace(10)

    async def three_runs():
        await asyncio.gather(*(start_three() for _ in range(3)))

    began = time.time()
    asyncio.run(three_runs())
    assert time.time() - began >= 8 * 0.05


def test_neither_an_earlier_rate_nor_a_clock_that_is_ahead_holds_calls_up(tmp_path):
    last = LastStart(path := tmp_path / "rate")
    assert last.claim(100, lambda n_tokens: 3600 * n_tokens) == 0
    assert last.claim(100, lambda n_tokens: 3600 * n_tokens) > 3600
    assert last.claim(100, lambda n_tokens: 0) == 0
    path.write_bytes(RECORD.pack(time.time() + 3600, 1))
    time.sleep(wait := last.claim(1, lambda n_tokens: 0.01))
    assert (wait < 1, last.claim(1, lambda n_tokens: 0.01)) == (True, 0)
