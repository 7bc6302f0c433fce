"""docs/configuration.md covers every command and flag."""

import re

from lostconv_assets.cli.parser import build_parser
from tests.support.manual import section

COMMANDS = section("configuration.md", "Commands")
SHARED = {
    "run options": section("configuration.md", "Run options"),
    "flags for calling a model": COMMANDS.partition("### Flags for calling a model")[2],
}


def test_every_command_has_a_row_that_leads_to_all_its_flags():
    [commands] = [action.choices for action in build_parser()._actions if action.dest == "command"]
    rows = {name: row for row, name in re.findall(r"^(\| `lostconv (\w+).*)", COMMANDS, re.MULTILINE)}
    assert sorted(rows) == sorted(commands)

    missing = []
    for name, parser in commands.items():
        text = " ".join([rows[name], *(part for title, part in SHARED.items() if title in rows[name])])
        named = {"-h", "--help", *re.findall(r"--[\w-]+", text)}
        flags = (flag for action in parser._actions for flag in action.option_strings)
        missing += [(name, flag) for flag in flags if flag not in named]
    assert missing == []
