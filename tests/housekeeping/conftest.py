import pytest

from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, helps, write_sums


@pytest.fixture
def server():
    """Its assistants reply as `server.assistant` does."""
    write_sums(1)
    with Provider(lambda r: helps(r) if r.body["model"] == "helper" else provider.assistant(r)) as provider:
        provider.assistant = adds_up
        prices = "input_usd_per_million = 100\noutput_usd_per_million = 100"
        configure(prices, tested=provider, other=provider, helper=provider)
        yield provider
