"""The manual's queries, configs, commands and links are held against the product."""

import json
import re
import runpy
import shlex
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from lostconv_assets.cli.parser import build_parser
from lostconv_assets.config.file import load_config
from lostconv_assets.config.models import Model, ModelConfig
from lostconv_assets.config.options import RunOptions
from lostconv_assets.errors import InputError
from lostconv_assets.llm.model_info import entry
from tests.support.manual import ROOT, blocks, section
from tests.support.provider import Provider
from tests.support.sums import configure, forgets, instruction, rows, run_arguments

PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
# Their blocks build on each other, so tests/walkthroughs runs them in order.
WALKTHROUGHS = {"reproduce-the-paper", "test-your-agent", "watch-every-night", "compare-checkpoints"}
REFERENCE = [text for path, text in PAGES.items() if path.stem not in WALKTHROUGHS]


def commands():
    pattern = re.compile(r'\blostconv ((?:"[^"]*"|\\\n|[^\n|>])+)')
    lines = (line for block in blocks("sh", *REFERENCE) for line in pattern.findall(block))
    return [shlex.split(line.replace("\\\n", " "), comments=True) for line in lines]


def anchors(page):
    prose = re.sub(r"```.*?```", "", PAGES[page], flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_tables_page_is_up_to_date():
    assert PAGES[ROOT / "docs/tables.md"] == runpy.run_path(ROOT / "docs/make_tables.py")["page"]()


def test_every_query_runs_and_the_cookbooks_find_something(lostconv):
    Path("sums.json").write_text(
        json.dumps([instruction(0), instruction(1), instruction(2) | {"shards": []}])
    )
    with Provider(forgets) as tested:
        configure(tested=tested)
        assert lostconv(*run_arguments("--remedy", "user-turns-only")).code == 0
    cookbook = blocks("sql", section("warehouse.md", "Cookbook"))
    assert cookbook
    for query in cookbook:
        assert rows(query), query
    others = [
        block for block in blocks("sql", *REFERENCE) if block.startswith("select") and block not in cookbook
    ]
    for query in others + [words[1] for words in commands() if words[0] == "query"]:
        result = lostconv("query", query)
        assert result.code == 0, result.err


@pytest.mark.parametrize(
    "example", [block for block in blocks("toml", *REFERENCE) if "[project" not in block]
)
def test_a_config_example_loads(example):
    Path("lostconv.toml").write_text(example)
    config = load_config()
    assert set(config.models) == set(re.findall(r"^\[models\.(\w+)\]", example, re.MULTILINE))
    for name in config.experiments:
        assert config.complete(RunOptions(experiment=name)).experiment == name


def test_every_command_shown_is_understood():
    parsed = {build_parser().parse_args(words).command for words in commands()}
    assert {"run", "ui", "query", "shard", "compare", "nightly"} <= parsed


def test_no_example_names_a_model_with_a_retirement_date():
    examples = blocks("(?:sh|toml)", *PAGES.values())
    words = {word for text in examples for word in re.findall(r"[\w./:-]+", text)}
    listed = {}
    for word in words:
        with suppress(InputError):
            listed[word] = entry(Model(id=word, name=word))
    assert listed["gpt-6-luna"]
    assert [word for word in listed if "deprecation_date" in listed[word]] == []


def test_every_option_and_model_key_is_documented():
    page = PAGES[ROOT / "docs/configuration.md"]
    assert [
        key for key in {*RunOptions.model_fields, *ModelConfig.model_fields} if f"`{key}`" not in page
    ] == []


def test_no_page_repeats_a_heading():
    """A link to the second would lead to the first."""
    counts = Counter((page.name, anchor) for page in PAGES for anchor in anchors(page))
    assert [heading for heading, count in counts.items() if count > 1] == []


def test_every_link_leads_somewhere():
    broken = []
    for page, text in PAGES.items():
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = (page.parent / name).resolve() if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[ROOT / "README.md"]
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
