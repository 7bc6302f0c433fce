import datetime
from pathlib import Path

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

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
        ("\t;", ["math", "exact"], ["EUR 1.250", "R$ 1.250", "1.250 km/h", "1.250 m²", "₹1,250", "1 250,5"]),
        ("\t;", ["math"], ["#### 1.250", "So.\n#### 1,250", "x = 1.250", r"\boxed{1,5}", "(1.250, 3)"]),
        (",\t", ["math", "exact"], ["1.23E+15", "1E+15", "-1,2E+11", "1.23E-05"]),
        (",\t", ["math"], ["#### 1.23E+15", "#### 02-Jan", "#### (5)", "1月2日"]),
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
        ("\t", "math", ["1250", "1.25", "0.125", "1234.567", "1,250,000", "1,250.5"]),
        (
            "\t",
            "math",
            ["1.250 + 1,5\n#### 1250", "(1,2)", "[0,1)", r"\{1,2\}", "(1,2)\\cup(3,4)", "6.02e23"],
        ),
        ("\t", "exact", ["About 1,250 people came.", "1,2-dichloroethane", "John 3,16", "(1,2)"]),
        ("\t", "exact", ["2 January", "May 5", "3-way", "192.168.100.200", "2026-01-02", "1, 5"]),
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


def formatted(value, number_format):
    rows = [["question", "answer"], ["Q?", value]]
    return workbook(rows, lambda sheet: setattr(sheet["B2"], "number_format", number_format))


@pytest.mark.parametrize(
    ("value", "number_formats", "text"),
    [
        (25, [r"0\%", '0"%"', '0.0" %"'], "25%"),
        (0.25, ["0%", "0%_)", "0.0%;[Red]-0.0%;0", r"0.00\ %"], "25%"),
        (0.00001, ["General", "0.00E+00", "0.00"], "0.00001"),
        (-1250.5, ["#,##0", r"#,##0.00\ [$€-407]", '_("$"* #,##0_);_("$"* (#,##0)', '0 "EUR"'], "-1250.5"),
        (12300, ["00000", "@"], "12300"),
        (0, ["General", "0.00"], "0"),
    ],
)
def test_a_format_that_only_dresses_a_number_leaves_its_value(value, number_formats, text):
    assert {records(formatted(value, each))[0]["answer"] for each in number_formats} == {text}


@pytest.mark.parametrize(
    ("value", "number_format"),
    [
        (1 / 3, "# ?/?"),
        (2134, "00000"),
        (5551234, "[<=9999999]###-####;(###) ###-####"),
        (2500, "#,##0,"),
        (2.5, '0.0" million"'),
        (1, '"Yes";;"No"'),
        (1234567890123456789, "0"),
    ],
)
def test_a_number_that_is_not_stored_as_it_is_shown_is_refused(value, number_format):
    with pytest.raises(InputError, match=r"row 2: its `answer` is .* Format the cell as text"):
        records(formatted(value, number_format))


def asking(text, **font):
    question = CellRichText("What is 10", TextBlock(InlineFont(**font), text), "?")
    return records(workbook([["question", "answer"], [question, "a"]]))[0]["question"]


def test_raised_and_lowered_text_keeps_its_place():
    assert asking("-3", vertAlign="superscript") == "What is 10⁻³?"
    assert asking("2", vertAlign="subscript") == "What is 10₂?"
    assert asking("3", b=True) == "What is 103?"


@pytest.mark.parametrize("font", [{"vertAlign": "superscript"}, {"strike": True}])
def test_styled_text_with_no_plain_form_is_refused(font):
    with pytest.raises(InputError, match=r"row 2: its `question` has '0\.5'"):
        asking("0.5", **font)


def test_a_damaged_workbook_is_named():
    Path("mine.xlsx").write_text("question,answer")
    with pytest.raises(InputError, match=r"mine\.xlsx cannot be read as a workbook"):
        records(Path("mine.xlsx"))
