import csv
import gzip
import json
from collections import defaultdict
from statistics import fmean

import pytest

from tests.support.logs import write_logs
from tests.support.stored_results import published, read, store_results

pytestmark = pytest.mark.slow

FIGURES = {
    "premature_attempts": "performance",
    "answer_bloat": "correct_answer_chars",
    "lost_middle_turns": "shown_turn",
    "verbosity": "performance",
    "asking_before_answering": "asking_percent",
    "assumptions": "assuming_percent",
    "reliance_on_attempts": "surviving_percent",
    "reply_lengths": "mean_chars",
    "drop_split": "drop_from_unreliability",
    "paper_comparison": "sharded_retention",
}


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_table_1_is_as_printed_and_is_averaged_over_our_tasks(home, shared_data):
    printed = {
        (row["model"], row["setting"], row["task"]): float(row["performance"])
        for row in table(shared_data / "paper" / "table1.csv")
    }
    ours = {"math": (80, 20), "summary": (20, 10), "translation": (40, 40)}
    for task, (full, sharded) in ours.items():
        store_results(home, {"a": [full]}, task=task)
        store_results(home, {"a": [sharded]}, task=task, setting="sharded")
    for task in {task for _, _, task in printed}:
        store_results(home, {"a": [50]}, model="all", task=task)

    for task, full in {"math": 0, "code": 50}.items():
        store_results(home, {"a": [full]}, model="zero", task=task)
        store_results(home, {"a": [10]}, model="zero", task=task, setting="sharded")

    stored = published(home, "select model, setting, task, performance from paper_results")
    assert {row[:3]: row[3] for row in stored} == printed

    query = "select model, {} from paper_comparison where evaluation_id = '{}/g'"
    beside = read(home, query.format("[full_performance, sharded_performance, sharded_retention]", "m"))
    expected = {"m": [50, 15, 37.5]}
    for model in {model for model, _, _ in printed}:
        expected[model] = [None] * 3
        if (model, "full", "summary") in printed:
            pairs = [(printed[model, "full", t], printed[model, "sharded", t]) for t in ("math", "summary")]
            means = [fmean(each) for each in zip(*pairs, strict=True)]
            expected[model] = pytest.approx([*means, fmean(100 * after / full for full, after in pairs)])
    assert dict(beside) == expected
    notes = dict(read(home, query.format("note", "m")))
    assert "user: scripted" in notes["m"]
    assert "lacks one of these tasks" in notes["Phi-4"]

    without_math = dict(read(home, query.format("sharded_retention", "zero")))
    assert without_math["zero"] == 20
    assert without_math["o3"] == pytest.approx(
        100 * printed["o3", "sharded", "code"] / printed["o3", "full", "code"]
    )

    retention = dict(read(home, query.format("sharded_retention", "all") + " and sharded_retention > 0"))
    overall = {
        r["model"]: float(r["sharded_over_full"]) for r in table(shared_data / "paper/table1_overall.csv")
    }
    assert retention == pytest.approx(
        {m: overall[m] for m in overall.keys() - {"Phi-4", "OLMo-2-13B"}}, abs=0.2
    )


def test_every_analysis_has_figures_on_real_logs(lostconv, home, shared_data, monkeypatch):
    monkeypatch.setenv("LOSTCONV_SOURCES", str(shared_data / "sources"))
    logs = shared_data / "logs"
    # No log has FULL, so CONCAT stands for it, and several models stand for several runs.
    alike = {"assistant_model": "pooled", "user_model": "u", "system_model": "s", "git_version": "v"}
    pooled = []
    for setting, pattern in {"full": "concat/*_math_*", "sharded": "sharded_variants/*_math_*"}.items():
        runs = defaultdict(list)
        for file in sorted(logs.glob(pattern)):
            for record in map(json.loads, gzip.decompress(file.read_bytes()).splitlines()):
                runs[record["task_id"]].append(record | alike | {"conv_type": setting})
        pooled += [record for name in sorted(runs)[:4] for record in runs[name][:5]]
    files = [
        write_logs("pooled.jsonl", *pooled),
        logs / "sharded/sharded_actions_dsr1.jsonl.gz",
        logs / "sharded_variants/drop_d25_summary_qwen2.5-14b.jsonl.gz",
    ]
    given = [f"--instructions={shared_data}/sharded/{n}.json" for n in ("math", "actions", "summary_rebuilt")]

    assert lostconv("import", *files, *given).code == 0
    counts = {
        name: read(home, f"select count({figure}) from {name}")[0][0] for name, figure in FIGURES.items()
    }
    assert all(counts.values()), counts
    for name in ("premature_attempts", "asking_before_answering", "reliance_on_attempts"):
        assert read(home, f"from {name} where setting = 'full'") == []
    assert read(home, "from lost_middle_turns where shown_turn is null") == []
