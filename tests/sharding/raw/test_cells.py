import datetime
from pathlib import Path

import pytest

from lostconv_assets.errors import InputError
from tests.support.question_files import CASES, preview, records, workbook


def table(delimiter, answer, task):
    return "\n".join(map(delimiter.join, [["question", "answer", "task"], ["Q?", f'"{answer}"', task]]))


def test_each_cell_with_two_readings_is_named():
    with pytest.raises(InputError) as raised:
        records(CASES / "shard_ambiguous_numbers.txt")
    first, second, third = str(raised.value).splitlines()
    assert "line 2: the answer 1.250 is ambiguous" in first
    assert "line 3: the answer 02-Jan may be a date" in second
    assert "line 4: the answer 1,250 is ambiguous" in third


@pytest.mark.parametrize(
    ("delimiters", "tasks", "answers"),
    [
        ("\t;|", ["math", "exact"], ["1.250", "-1,250", "1,5", "1.250,50", "€1.250", "12,500 kg", "2,5%"]),
        (",\t;", ["math", "exact"], ["02-Jan", "Mar-16", "3-Dec", "01. Feb", "04-Mär", "1.23457E+15"]),
        (",\t;", ["math"], ["2 Jan", "1/2/2026", "01.02.2026", "2026-01-02", "3:04", "1,5", "1.250.000"]),
    ],
)
def test_what_a_spreadsheet_may_have_changed_is_refused(delimiters, tasks, answers):
    for delimiter in delimiters:
        for task in tasks:
            for answer in answers:
                with pytest.raises(InputError, match=r"line 2: the answer .* (is ambiguous|may be)"):
                    records(table(delimiter, answer, task))


@pytest.mark.parametrize(
    ("delimiter", "task", "answers"),
    [
        (",", "math", ["1.250", "1,250", "1/2"]),
        ("\t", "math", ["1250", "1.25", "0.125", "1234.567", "1,250,000", "1,250.5", "#### 1,250"]),
        ("\t", "exact", ["2 January", "May 5", "3-way", "192.168.100.200", "2026-01-02", "1, 5", "6.02E+23"]),
    ],
)
def test_a_cell_with_one_reading_is_kept_as_written(delimiter, task, answers):
    assert [records(table(delimiter, answer, task))[0]["answer"] for answer in answers] == answers


def test_a_workbook_reads_as_its_comma_separated_copy():
    def format_cells(sheet):
        sheet["C5"].number_format = "0%"
        sheet.merge_cells("A1:C1")

    added = datetime.date(2026, 1, 2)
    rows = [["My questions"], ["ID", "Question", "Answer", "Added"], [7, "Zoë_x000D_\nQ?", 1250, added]]
    rows += [[8, "Q?", 0.1 + 0.2], [9, "Q?", 0.25], [], [10, "Q?", True], [11, "Q?", "1.250"]]
    copy = 'id,question,answer\n7,"Zoë\nQ?",1250\n8,Q?,0.3\n9,Q?,25%\n10,Q?,TRUE\n11,Q?,1.250'
    assert records(workbook(rows, format_cells)) == records(copy)


def test_a_merged_passage_belongs_to_each_of_its_rows():
    rows = [["passage", "question", "answer"], ["Ann has a hen.", "Who?", "Ann"], [None, "What?", "a hen"]]
    found = records(workbook(rows, lambda sheet: sheet.merge_cells("A2:A3")))
    assert found[1]["question"] == "Ann has a hen.\n\nWhat?"


def test_the_worksheet_with_a_header_is_read_and_the_others_are_named():
    path = workbook(
        [["question", "answer"], ["Q?", "a"]],
        lambda sheet: sheet.parent.create_sheet("About", 0).append(["x"]),
    )
    assert "Columns ignored: the worksheet 'About'" in preview(path).summary


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (datetime.date(2026, 1, 2), "is stored as the date or time 2026-01-02,"),
        (datetime.time(3, 4), "is stored as the date or time 03:04"),
        ("=1+1", "is a formula with no stored result"),
        ("#DIV/0!", "is #DIV/0!, a formula's error"),
    ],
)
def test_a_workbooks_cell_that_hides_what_was_typed_is_refused(answer, cause):
    with pytest.raises(InputError, match=f"mine.xlsx, row 2: its `Answer` {cause}"):
        records(workbook([["Question", "Answer"], ["Q?", answer]]), task="math")


def test_a_damaged_workbook_is_named():
    Path("mine.xlsx").write_text("question,answer")
    with pytest.raises(InputError, match=r"mine\.xlsx cannot be read as a workbook"):
        records(Path("mine.xlsx"))
