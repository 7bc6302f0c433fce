"""A name means the current thing, and every command takes the names that `list` prints."""

import json
from pathlib import Path

import pytest

import lostconv as api
from lostconv_assets.cli.parser import GROUPS, build_parser
from tests.support.nights import bare_run
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, forgets, helps, write_sums

SHARDED = {"instructions": "sums.json", "settings": "sharded", "runs": 1}


@pytest.fixture
def server():
    def respond(request):
        return {"helper": helps, "other": forgets}.get(request.body["model"], adds_up)(request)

    write_sums(1)
    with Provider(respond) as provider:
        configure(tested=provider, other=provider, helper=provider)
        yield provider


def listed(lostconv, *kind):
    return json.loads(lostconv("list", *kind, "--format", "json").out)


def edit(server, lines, alias="tested"):
    configure(lines, **{alias: server} | dict.fromkeys(["tested", "other", "helper"], server))


def test_a_file_means_its_content_now(lostconv, server):
    for model in ("tested", "other"):
        bare_run(model, **SHARDED)
    (old,) = listed(lostconv)[0]["instruction_sets"]
    Path("renamed.json").write_text(Path("sums.json").read_text())
    write_sums(2)

    for command in (["compare", "tested", "other"], ["baseline", "tested"]):
        refused = lostconv(*command, "--instructions", "sums.json")
        assert (refused.code, "as it is now" in refused.err, old in refused.err) == (2, True, True)
    with pytest.raises(api.InputError, match="nowhere"):
        api.compare("tested", "other", instructions="nowhere/sums.json")
    for name in (old, "renamed.json"):
        assert api.compare("tested", "other", instructions=name)["b"]["instruction_set"] == old
    bare_run("tested", **SHARDED)
    assert "has also been run with other contents" in lostconv("compare", "tested", "other").err


def test_an_alias_means_its_settings_now(lostconv, server):
    edit(server, 'system_prompt = "Be careful."\ntemperature = 0.5')
    for model in ("tested", "other"):
        bare_run(model, **SHARDED)
    for lines, change in {
        'system_prompt = "Be careful."': "temperature 0.5 against 1.0",
        "temperature = 0.5\nextra = { top_p = 0.9 }": "extra top_p unset against 0.9",
        'snapshot = "may"': 'snapshot unset against "may"',
        'system_prompt = "Be hasty."\ntemperature = 0.5': 'system_prompt "Be careful." against "Be hasty."',
    }.items():
        edit(server, lines)
        refused = lostconv("compare", "other", "tested")
        assert (refused.code, change in refused.err) == (2, True), refused.err
    assert lostconv("baseline", "tested").code == lostconv("export", "x", "--model", "tested").code == 2
    old = listed(lostconv)[1]
    assert old["name"] in refused.err

    bare_run("tested", **SHARDED)
    found = api.compare(old["name"], "tested")
    assert found["a"]["evaluation_id"] == old["evaluation_id"] != found["b"]["evaluation_id"]
    exported = lostconv("export", "x.jsonl", "--model", "tested")
    assert ("Exported 1 " in exported.out, old["name"] in exported.err) == (True, True)


def test_what_a_flag_chose_is_no_edit_and_nothing_is_compared_with_itself_unsaid(lostconv, server):
    edit(server, "temperature = 0.5")
    for model in ("tested", "other"):
        bare_run(model, **SHARDED, temperature=0, max_tokens=50, system_hint=True, snapshot="may")
    assert api.compare("other", "tested")["b"]["snapshot"] == "may"

    refused = lostconv("compare", "tested", "tested@may")
    assert (refused.code, "compared with itself" in refused.err) == (2, True)
    assert "compared with itself" in api.compare("tested", "tested")["notes"][-1]


def test_a_refusal_names_the_setting_and_ignores_an_unused_judge(lostconv, server):
    both = SHARDED | {"settings": ["full", "sharded"], "user": "helper", "labeller": "helper"}
    bare_run("tested", **both)
    bare_run("other", **both, judge="helper")
    assert {each["setting"] for each in api.compare("tested", "other")["figures"]} == {"full", "sharded"}
    bare_run("other", **both)
    assert api.compare("tested", "other")["judged"]["n_instructions"] == 1

    edit(server, "max_tokens = 77", "helper")
    Path("prompts/math").mkdir(parents=True)
    Path("prompts/math/system.md").write_text("Count well.")
    bare_run("other", **both, snapshot="later", prompts="prompts")
    refused = lostconv("compare", "tested", "other@later").err
    assert "The user differs: max_tokens 1000 against 77." in refused
    assert "The grading of math differs: labeller max_tokens 1000 against 77." in refused
    assert 'math/system "' in refused and 'against "Count well."' in refused


@pytest.mark.slow
def test_an_export_says_when_its_scores_are_another_evaluations(lostconv, server):
    bare_run("tested", **SHARDED)
    bare_run("tested", **SHARDED, labeller="helper")
    for row in listed(lostconv):
        warned = "last graded for another" in lostconv("export", "x.jsonl", "--model", row["name"]).err
        assert warned == (row["labeller"] == "rules")


@pytest.mark.slow
def test_every_command_takes_every_name_that_list_prints(lostconv, server):
    edit(server, 'system_prompt = "Be careful."')
    bare_run("tested", **SHARDED)
    bare_run("tested", **SHARDED, snapshot="may")
    edit(server, 'system_prompt = "Be hasty."')
    for more in ({}, {"temperature": 0}, {"snapshot": "may"}, {"snapshot": "june", "remedies": "ask-first"}):
        bare_run("tested", **SHARDED, **more)
    assert lostconv("export", "logs.jsonl", "--model", "tested@june").code == 0
    assert lostconv("import", "logs.jsonl").code == 0

    rows = listed(lostconv)
    assert len({row["name"] for row in rows}) == len(rows) == 8
    assert {"tested", "tested@may", "tested@june", "tested+ask-first@june"} < {row["name"] for row in rows}
    table = lostconv("list").out
    for number, row in enumerate(rows):
        name, key = row["name"], row["evaluation_id"]
        assert name in table
        assert key in lostconv("baseline", name).out
        assert api.compare("baseline", name)["b"]["evaluation_id"] == key
        assert lostconv("export", f"{number}.jsonl", "--model", name).code == 0
        assert "sum-0" in lostconv("show", name).out


def test_the_other_lists_and_the_help(lostconv, capsys):
    assert listed(lostconv) == []
    known = {"prompts": "math/system", "tasks": "math", "settings": "recap", "users": "scripted"}
    for kind, name in (known | {"remedies": "restate"}).items():
        assert name in [row["name"] for row in listed(lostconv, kind)]
        assert name in lostconv("list", kind).out
    for flag in ("--version", "--help"):
        with pytest.raises(SystemExit) as stop:
            lostconv(flag)
        assert stop.value.code == 0
        printed = capsys.readouterr().out
        assert (
            printed.startswith("lostconv 0.") if flag == "--version" else "Read results:\n  list" in printed
        )
    (commands,) = (each.choices for each in build_parser()._actions if isinstance(each.choices, dict))
    assert sorted(commands) == sorted(name for names in GROUPS.values() for name in names)
