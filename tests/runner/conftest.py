import pytest

from tests.support.batch_runs import serving_sums
from tests.support.batch_servers import OpenaiServer


@pytest.fixture
def server(request):
    """A provider of batches."""
    with serving_sums(getattr(request, "param", OpenaiServer)) as server:
        yield server
