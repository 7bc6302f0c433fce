"""A chunk's labels and scores under one grading, and what earlier scorers left that still holds."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from lostconv_assets.dialogue import Grade
from lostconv_assets.grading.conclusion import SETTLED, conclude
from lostconv_assets.grading.grader import Grader
from lostconv_assets.records import Instruction
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.criteria_recovery import SOUGHT, Recovery
from lostconv_assets.runner.gradings import Grading
from lostconv_assets.runner.inventory import is_up_to_date
from lostconv_assets.runner.stored import StoredConversation, label_of, marks_of
from lostconv_assets.store.rows import by_conversation
from lostconv_assets.store.tables import EXTRACTED_ANSWERS, GRADINGS, SCORES, Row, read_notes
from lostconv_assets.tasks.base import JudgedTask


class Gradebook:
    def __init__(self, chunk: Chunk, grading: Grading) -> None:
        self._chunk, self._grading, self._id = chunk, grading, grading.grading_id
        self._labels_path, self._scores_path = chunk.extracted_answers(self._id), chunk.scores(self._id)
        self._lacks_criteria = False

    @property
    def is_up_to_date(self) -> bool:
        """Whether its two files were made from the transcripts as they are."""
        return is_up_to_date(self._chunk, self._id)

    def has_gaps(self, label_all: Collection[str]) -> bool:
        """Whether trying again could add to it. The conversations of `label_all` want every label."""
        labels = EXTRACTED_ANSWERS.read(self._labels_path, ["conversation_id", "label", "blocks_score"])
        return any(
            row["label"] is None and (row["blocks_score"] or row["conversation_id"] in label_all)
            for row in labels
        ) or any(row["status"] not in SETTLED for row in SCORES.read(self._scores_path, ["status"]))

    def look_up(
        self, stored: StoredConversation, instruction: Instruction
    ) -> tuple[StoredConversation, Grader]:
        """The conversation with the labels that stand, and a grader that knows what was decided before."""
        grader = replace(self._grading.grader(instruction), language=stored.language)
        key = stored.conversation_id
        if not stored.turns:
            return stored, grader
        rows = (row for row in self._labels.get(key, []) if not row["blocks_score"])
        labels = {(row["turn"], row["reply_hash"]): label_of(row) for row in rows}
        earlier: dict[tuple[int, str], list[Grade]] = defaultdict(list)
        for row in self._earlier_labels.get(key, []):
            earlier[row["turn"], row["reply_hash"]].append(label_of(row))
        marks = {
            answer: mark
            for row in (*self._earlier_scores.get(key, []), *self._scores.get(key, []))
            for _, answer, mark in marks_of(row)
        }
        grades = {turn.turn: labels[turn.key] for turn in stored.turns if turn.key in labels}
        return replace(stored, grades=grades), replace(grader, earlier_labels=earlier, known_marks=marks)

    def enter(self, graded: StoredConversation, instruction: Instruction) -> None:
        key, task = graded.conversation_id, self._grading.task
        conclusion = conclude(task, graded)
        self._labels[key] = graded.label_rows(self._id)
        self._scores[key] = [
            graded.score_row(self._id, conclusion)
            | graded.call_columns(task, instruction, conclusion)
            | graded.criteria_column(task, instruction, conclusion)
        ]
        marks = (grade.mark for grade in graded.grades.values() if grade.answer is not None)
        self._lacks_criteria |= any(mark and mark.criteria is None for mark in marks)

    def write(self, conversations: Sequence[StoredConversation], is_whole: bool = True) -> None:
        """In the transcripts' order. Unless it `is_whole`, the next grading looks at all of it again."""
        chunk, task, source = self._chunk, self._grading.task, self._chunk.transcripts
        before = read_notes(self._scores_path)
        is_sought = not self._lacks_criteria and (not before or SOUGHT.items() <= before.items())
        for table, path, rows, notes in (
            (EXTRACTED_ANSWERS, self._labels_path, self._labels, {}),
            (SCORES, self._scores_path, self._scores, SOUGHT if is_sought else {}),
        ):
            in_order = [row for each in conversations for row in rows.get(each.conversation_id, [])]
            table.write(path, in_order, made_from=read_notes(source)["revision"] if is_whole else "", **notes)
            source = path
        if not is_sought and self._grading.has_judge and isinstance(task, JudgedTask):
            Recovery(chunk.home, chunk.model_folder, task, self._grading.grader_id, self._id).mend([chunk])

    @cached_property
    def _labels(self) -> dict[str, list[Row]]:
        return by_conversation(EXTRACTED_ANSWERS.read(self._labels_path))

    @cached_property
    def _scores(self) -> dict[str, list[Row]]:
        return by_conversation(SCORES.read(self._scores_path))

    @cached_property
    def _earlier_labels(self) -> dict[str, list[Row]]:
        """The model labeller's."""
        ids = self._earlier_gradings if self._grading.has_labeller else {}
        rows = (row for each in ids for row in EXTRACTED_ANSWERS.read(self._chunk.extracted_answers(each)))
        return by_conversation([row for row in rows if row["label_source"] in ("model", "fallback")])

    @cached_property
    def _earlier_scores(self) -> dict[str, list[Row]]:
        """By this very scorer, where only the reading of replies has changed."""
        ids = [
            key
            for key, version in self._earlier_gradings.items()
            if version == self._grading.task.scorer_version
        ]
        return by_conversation([row for each in ids for row in SCORES.read(self._chunk.scores(each))])

    @cached_property
    def _earlier_gradings(self) -> dict[str, str]:
        """The scorer version of each with the same labeller and judge."""
        return {
            path.stem: row["scorer_version"]
            for path in GRADINGS.files(self._chunk.home)
            if path.stem != self._id and self._chunk.extracted_answers(path.stem).exists()
            for row in GRADINGS.read(path)
            if row["grader_id"] == self._grading.grader_id
        }
