import pytest

from lostconv_assets.home import Home
from lostconv_assets.instructions.sets import load_set
from tests.support.installed import install_example  # noqa: F401
from tests.support.sums import write_sums


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    """The first starter instruction of each task."""
    instructions = load_set("starter", Home(tmp_path_factory.mktemp("unused"))).instructions
    return {each.task: each for each in reversed(instructions)}


@pytest.fixture
def apples(home):
    """10 red and 200 green apples, in three shards."""
    return load_set(write_sums(), home).instructions[0]
