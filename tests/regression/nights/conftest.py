import pytest

from tests.support.nights import ListingProvider, Webhook
from tests.support.sums import adds_up


@pytest.fixture
def provider():
    with ListingProvider(adds_up) as provider:
        yield provider


@pytest.fixture
def webhook(monkeypatch):
    with Webhook() as webhook:
        monkeypatch.setenv("HOOK", webhook.address)
        yield webhook
