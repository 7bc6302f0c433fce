import json
from pathlib import Path

import pytest

from lostconv_assets.errors import InputError
from lostconv_assets.instructions.sets import load_set
from lostconv_assets.instructions.validation import validate_set
from lostconv_assets.prompts import Prompts
from lostconv_assets.sharding.raw import load_raw
from lostconv_assets.tasks.registry import load_tasks
from lostconv_assets.tasks.sources import Sources

SOURCES = Sources(Path("sources"), may_download=False)
QUESTION = 'Zoë says "hi", twice;\nhow often?'
QUOTED = '"Zoë says ""hi"", twice;\nhow often?"'


def load(text, name="mine.csv", encoding="utf-8", limit=None):
    Path(name).write_bytes(text.encode(encoding))
    return load_raw(name, SOURCES, limit)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"task_id,question,answer\n7,{QUOTED},2", "utf-8"),
        (f"sep=;\r\nID;Question;Reference;;\r\n;;;;\r\n7;{QUOTED};2;;\r\n\r\n", "utf-8-sig"),
        (f"Task ID\t QUESTION \tAnswer\tNotes\n7\t{QUOTED}\t2\tcheck\n", "utf-16"),
        (f'My questions,,\n\n"id", "question", "answer"\n7, {QUOTED}, 2\n', "utf-8"),
        (f",id,question,answer\n0,7,{QUOTED},2\n,id,question,answer\n1,7,{QUOTED},2\n", "utf-8"),
        (json.dumps([{"id": 7.0, "Question": QUESTION, "answer": "2", "rubric": None}]), "utf-16"),
    ],
)
def test_every_way_to_save_a_row_gives_one_record(text, encoding):
    [raw] = load(text, encoding=encoding)
    assert raw.record == {"task_id": "7", "task": "exact", "question": QUESTION, "answer": "2"}
    assert (raw.text, raw.shards) == (QUESTION, None)


def test_each_kind_of_reference_gives_a_valid_record_of_its_task(home):
    rows = [
        {"question": "Q", "answer": 0, "system_prompt": "Be brief."},
        {"question": "Q", "reference": 12, "task": "Math"},
        {"question": "Q", "answer": "3 + 4 = 7\n#### 7"},
        {"question": "Q", "pattern": "a+"},
        {"question": "Q", "rubric": ["Is polite."]},
        {"document_de": "Es regnet. Ich bleibe. Du gehst.", "document_en": "It rains. I stay. You go."},
    ]
    raw = load("\n".join(map(json.dumps, rows)), "mine.jsonl")
    Path("set.json").write_text(json.dumps([r.record | {"shards": r.shards or ["x", "y"]} for r in raw]))

    validation = validate_set(load_set("set.json", home), load_tasks(SOURCES, Prompts()), SOURCES, home)

    assert [r.record["task"] for r in raw] == ["exact", "math", "math", "regex", "rubric", "translation"]
    assert [row.problems for row in validation.rows] == [{}] * len(rows)
    assert raw[0].record["system_prompt"] == "Be brief."
    assert raw[3].origin == "mine.jsonl, line 4"


def test_a_row_with_no_id_keeps_its_name_when_rows_are_added():
    [alone] = load("question,answer\nB?,b")
    assert load("question,answer\nA?,a\nB?,b\nC?,c", limit=2)[-1].record == alone.record


def test_a_translation_has_two_sentences_a_shard():
    shards = [
        "Ein Titel\nAm 3. Mai kam Dr. Roth, z. B. mit 2.500 Euro.",
        "Das war 2019. Sie rief: „Wer kommt?“",
        "Niemand!",
    ]
    [raw] = load(f'Document DE;Document EN\n"{" ".join(shards)}";A title')
    assert raw.shards == [{"shard_id": number, "shard": text} for number, text in enumerate(shards, 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no instructions"),
        ("question,answer\n,\n", "holds no instructions"),
        ("frage,answer\nA?,a", "no header row.*'frage,answer'.*--column question="),
        ("question,answer,Answer\nA?,a,b", "line 1: two columns are named `answer`"),
        ('question,answer\n"A\nB?",a\nC?,', "line 4: it needs `question` with `answer`"),
        ("question,answer\n,a", "line 2: .*question"),
        ("question,answer,\nA, or B?,a", "line 2: the row has more cells"),
        ('question,answer\n"A?,a\nB?,b', "line 2: the row cannot be read"),
        ("question,answer,rubric\nA?,a,b", "line 2: it has both `answer` and `rubric`"),
        ("question,answer,reference\nA?,a,b", "line 2: .*a different `reference`"),
        ("question,answer,task\nA?,many,math", "line 2: .*must be one number"),
        ("question,answer,task\nA?,#DIV/0!,math", "line 2: its `answer` is #DIV/0!, a formula's error"),
        ("question,answer\n#REF!,a", "line 2: its `question` is #REF!"),
        ("question,answer,task\nA?,(5),math", "line 2: .*may be negative"),
        ("question,answer,task\nA?,5-,math", "line 2: .*may be negative"),
        ("question,answer,task\nA?,a,trivia", "line 2: `task` is 'trivia'"),
        ("question,answer,task,system prompt\nA?,1,math,Hi", "line 2: .*takes no `system_prompt`"),
        ("question,pattern\nA?,(", "line 2: .*not a regular expression"),
        ("question;answer\nA?;1,250", "line 2: the answer 1,250 is ambiguous"),
        ("id,question,answer\n1,A?,a\n1,B?,b", "line 3: its id, 1, is also that of mine.csv, line 2"),
        ("document_de,document_en\nJa.,", "line 2: .*document_en"),
        ('{"question": "A?", "answer": NaN}', "line 1: .*not a finite number"),
    ],
)
def test_a_bad_file_is_refused_with_its_row_and_the_cause(text, message):
    with pytest.raises(InputError, match=rf"^mine\.csv.*{message}"):
        load(text)


@pytest.mark.parametrize(
    ("spec", "limit", "message"),
    [("gsm", None, "neither a file nor a benchmark: gsm8k"), ("a.csv", 1, "not exist"), ("bfcl", 0, "limit")],
)
def test_bad_arguments_are_named(spec, limit, message):
    with pytest.raises(InputError, match=message):
        load_raw(spec, SOURCES, limit)
