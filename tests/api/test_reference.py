"""docs/python.md covers all of `import lostconv`, and its examples run."""

import dataclasses
import inspect
import re
import shutil

import pytest

import lostconv
from tests.support.manual import ROOT, blocks
from tests.support.provider import Provider
from tests.support.sums import configure

PAGE = (ROOT / "docs/python.md").read_text(encoding="utf-8")
ENTRIES = dict(re.findall(r"^### `(\w+)`\n(.*?)(?=^##|\Z)", PAGE, re.MULTILINE | re.DOTALL))
CALLED = [name for name in lostconv.__all__ if name.islower() or name == "Episode"]


def signature(function):
    """As the page writes it: with defaults, and without types."""
    typed = inspect.signature(function)
    parameters = [each.replace(annotation=each.empty) for each in typed.parameters.values()]
    return str(inspect.Signature(parameters)).replace("'", '"')


def members(kind):
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    names = {*vars(kind), *inspect.get_annotations(kind), *fields}
    return {name for name in names if not name.startswith(("_", "model_"))}


def test_every_public_name_has_an_entry_and_no_other_has():
    assert sorted(ENTRIES) == sorted(lostconv.__all__)


@pytest.mark.parametrize("name", CALLED)
def test_an_entry_gives_the_real_signature_and_what_is_raised(name):
    assert f"`lostconv.{name}{signature(getattr(lostconv, name))}`" in ENTRIES[name]
    assert "**Raises**" in ENTRIES[name]


@pytest.mark.parametrize("name", ["Episode", "Instruction", "Message", "Results", "Shard", "StepResult"])
def test_an_entry_names_every_member_of_its_class(name):
    first_cells = re.findall(r"^\| (.*?) \|", ENTRIES[name], re.MULTILINE)
    named = set(re.findall(r"\w+", " ".join(first_cells)))
    assert members(getattr(lostconv, name))
    assert members(getattr(lostconv, name)) - named == set()


@pytest.mark.slow
def test_the_examples_run_in_order_and_a_comparison_has_the_listed_keys():
    shutil.copytree(ROOT / "examples/booking", "examples/booking")
    names = {}
    with Provider(lambda _: "The answer is 7.") as provider:
        configure(small=provider, large=provider)
        exec("\n".join(blocks("python", PAGE)), names)

    assert names["results"].is_complete
    assert names["sent"][-1]["content"].endswith("It is to Oslo.")
    comparison = lostconv.compare("large", "small")
    keys = {*comparison, *comparison["a"], *comparison["judged"], *comparison["figures"][0]}
    assert [key for key in keys if f"`{key}`" not in ENTRIES["compare"]] == []
