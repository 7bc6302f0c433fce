import csv
import datetime
from pathlib import Path

import pytest
from openpyxl import load_workbook
from openpyxl.comments import Comment

from lostconv_assets.errors import InputError
from lostconv_assets.records import Instruction
from lostconv_assets.sharding.candidates import Candidate
from lostconv_assets.sharding.review import Sheet, reviewed
from lostconv_assets.sharding.sheet_rows import row_for
from tests.support.question_files import workbook

SHARDS = ["=1+1", "-5 degrees", "'@home", "3/4", 'a "b";\nc, \u00e9', "'tis", "'", "May 3", "true", "10 PM"]
CANDIDATE = Candidate(Instruction(instruction_id="+a", task="math", shards=(), fields={}), "=x").with_shards(
    SHARDS
)
PATH = Path("sheet.csv")


def decide(decision):
    PATH.write_text(PATH.read_text("utf-8-sig").replace("'+a,,", f"'+a,{decision},"), "utf-8-sig")


def resave(change):
    PATH.write_text(change(PATH.read_text("utf-8-sig")), "utf-8")


@pytest.fixture
def sheet():
    sheet = Sheet(PATH)
    sheet.write([row_for(CANDIDATE, "", True)])
    return sheet


def test_formulas_stay_text_and_come_back_unchanged(sheet):
    with PATH.open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.startswith((*"=+-@31M", "true"))]
    assert Sheet(PATH).changes() == {}
    decide(" Accept")
    review = Sheet(PATH).changes()[CANDIDATE.key]
    assert (review.decision, review.shards, review.is_edited) == ("accept", SHARDS, False)


def test_a_decision_made_during_a_launch_is_not_overwritten(sheet):
    decide("reject")
    assert not sheet.write([row_for(CANDIDATE, "", True)])
    assert Sheet(PATH).changes()[CANDIDATE.key].decision == "reject"


def test_an_unknown_decision_names_its_row(sheet):
    decide("maybe")
    with pytest.raises(InputError, match=r"line 2 \(\+a\): the decision must be"):
        Sheet(PATH).changes()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: f"sep=,\n{text}",
        lambda text: f"Second batch,,\n\n{text}",
        lambda text: text.replace("shard_", "Shard "),
        lambda text: text.replace(",'3/4", ", '3/4"),
        lambda text: text.replace("\u00e9", "e\u0301"),
    ],
)
def test_saving_a_sheet_another_way_is_no_edit(sheet, change):
    decide("accept")
    resave(change)
    review = Sheet(PATH).changes()[CANDIDATE.key]
    assert (review.decision, review.shards, review.is_edited) == ("accept", SHARDS, False)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("shard_3,", "shard_2,", "two columns are named `shard_2`"),
        ("shard_3,", ",", "line 2 has a cell under no heading"),
        ("shard_3,", "shard_2b,", "'shard_2b' is not a shard's"),
        (",undecided,", ",rejected,", "Write reject under `decision`"),
        ("stamp", "id", "not a review sheet"),
    ],
)
def test_an_edit_that_would_be_passed_over_refuses_the_sheet(sheet, old, new, cause):
    resave(lambda text: text.replace(old, new))
    with pytest.raises(InputError, match=cause):
        Sheet(PATH)


def test_accepting_shards_as_they_are_keeps_their_hash():
    padded = CANDIDATE.with_shards(["how many? ", "two\r\nlines"])
    Sheet(PATH).write([row_for(padded, "", True)])
    decide("accept")
    accepted = reviewed(padded, Sheet(PATH).changes()[padded.key])
    assert accepted.instruction.instruction_hash == padded.instruction.instruction_hash


def test_a_workbook_keeps_text_as_text_and_a_persons_other_worksheets():
    path, candidate = Path("sheet.xlsx"), CANDIDATE.with_shards([*SHARDS, "#N/A", "bell\x07"])
    rows = [row_for(candidate, "", True)]
    Sheet(path).write(rows)
    book = load_workbook(path)
    assert {cell.data_type for row in book.active.iter_rows() for cell in row if cell.value} == {"s"}
    assert Sheet(path).changes() == {}
    book.active["B2"] = "accept"
    book.create_sheet("Tally").append(["=1+1"])
    book.save(path)

    sheet = Sheet(path)
    review = sheet.changes()[candidate.key]
    assert (review.decision, review.is_edited) == ("accept", False)
    assert sheet.write(rows)
    assert load_workbook(path)["Tally"]["A1"].value == "=1+1"


def numbered(number, n_shards=3):
    instruction = Instruction(instruction_id=f"q{number}", task="math", shards=(), fields={})
    return row_for(Candidate(instruction, f"Q{number}?").with_shards(["=1+1"] * n_shards), "", True)


def test_a_workbook_keeps_a_persons_cells_as_and_where_they_are():
    path, day = Path("sheet.xlsx"), datetime.datetime.fromisoformat("2026-01-02")
    Sheet(path).write([numbered(1), numbered(2), numbered(3)])
    book = load_workbook(path)
    book.active.insert_rows(1)
    own = {"A1": "Batch 2", "M2": "seen", "N2": "length", "M3": day, "N3": "=LEN(H3)", "M5": 0.5}
    own["N7"] = "=SUM(N3:N5)"
    for place, value in own.items():
        book.active[place] = value
    book.active["M5"].number_format = "0%"
    book.active["H3"].comment = Comment("Too long?", "Ann")
    book.save(path)

    for _ in range(2):
        sheet = Sheet(path)
        assert sheet.changes() == {}
        rows = [numbered(4), numbered(5), numbered(6), numbered(1, n_shards=6)]
        assert sheet.write([*rows, *(row for row in sheet.rows_outside({rows[3].key}) if row.notes)])
    cells = load_workbook(path).active
    assert {place: cells[place].value for place in own} == own
    assert (cells["M5"].number_format, cells["H3"].comment.text) == ("0%", "Too long?")
    assert [cell.value for cell in cells["A"][2:]] == ["q1", "q4", "q3", "q5", None, "q6"]
    assert (cells["O2"].value, cells["O3"].value, cells["O3"].data_type) == ("shard_6", "'=1+1", "s")


def test_a_workbook_drops_a_row_that_is_gone_and_was_never_reviewed():
    path = Path("sheet.xlsx")
    Sheet(path).write([numbered(1), numbered(2)])
    Sheet(path).write([numbered(2)])
    assert [row.cells["task_id"] for row in Sheet(path).rows_outside([])] == ["q2"]


def test_a_csv_sheet_keeps_a_persons_cells_as_written(sheet):
    with PATH.open(encoding="utf-8-sig", newline="") as file:
        header, row = csv.reader(file)
    own = {"2026": "2026-01-02", "score": "-5", "quoted": "'=H2"}
    with PATH.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[*header, *own], [*row, *own.values()]])
    assert Sheet(PATH).write([row_for(CANDIDATE, "", True)])
    with PATH.open(encoding="utf-8-sig", newline="") as file:
        assert own.items() <= next(csv.DictReader(file)).items()


def test_a_sheet_saved_as_a_workbook_is_read_but_not_a_shard_that_became_a_date(sheet):
    decide("accept")
    with PATH.open(encoding="utf-8-sig", newline="") as file:
        header, row = csv.reader(file)
    assert Sheet(workbook([header, row])).changes() == Sheet(PATH).changes()
    with pytest.raises(InputError, match=r"row 2 \(\+a\): `shard_12` is stored as the date"):
        Sheet(workbook([header, [*row[:-1], datetime.date(2026, 1, 2)]]))
