"""What one run asks of one model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home, folder_name
from lostconv_assets.records import Instruction
from lostconv_assets.runner.chunk import Chunk
from lostconv_assets.runner.conditions import Condition
from lostconv_assets.runner.evaluation import Evaluation
from lostconv_assets.runner.gradings import Grading
from lostconv_assets.runner.speakers import Speaker
from lostconv_assets.store.markers import bring_back, merge_mark
from lostconv_assets.store.tables import CONDITIONS, EVALUATIONS, GRADINGS, Row, Table


@dataclass(frozen=True)
class Selected:
    instruction: Instruction
    instruction_sets: list[str]


@dataclass(frozen=True)
class Plan:
    home: Home
    evaluations: Sequence[Evaluation]
    """One for each arm of an experiment and each persona in it, followed by one for each remedy."""
    gradings: Mapping[str, Grading]
    """By task."""
    instructions: Mapping[str, Sequence[Selected]]
    """By task."""
    runs: int
    labels_all: bool
    """False has a model label only the replies that can decide a score."""
    constraint_judge: Speaker | None = None
    """In the recovery settings, says whether a final answer kept a fact where no rule can."""
    catches_up: bool = True
    """Whether what other runs of the model left ungraded is graded too."""

    @property
    def assistant(self) -> Speaker:
        """The first arm's; the others have the same model."""
        return self.evaluations[0].assistant

    @cached_property
    def conditions(self) -> list[Condition]:
        """Each once, since arms can share one."""
        return list({c.condition_id: c for each in self.evaluations for c in each.conditions}.values())

    @property
    def recovery_conditions(self) -> list[Condition]:
        return [condition for condition in self.conditions if condition.setting.is_recovery]

    @cached_property
    def model_folder(self) -> str:
        return model_folder(self.assistant)

    @cached_property
    def selection_hashes(self) -> dict[str, str]:
        """By task: of its instructions in their order, each with its sets."""
        return {
            task: content_hash(
                [[each.instruction.instruction_hash, each.instruction_sets] for each in selection]
            )
            for task, selection in self.instructions.items()
        }

    @property
    def repetitions(self) -> range:
        return range(1, self.runs + 1)

    @property
    def n_conversations(self) -> int:
        return self.runs * sum(len(self.instructions[condition.task.name]) for condition in self.conditions)

    def chunk(self, condition: Condition, repetition: int) -> Chunk:
        return Chunk(
            self.home, self.model_folder, condition.task.name, f"{condition.condition_id}-{repetition}"
        )

    @property
    def chunks(self) -> list[Chunk]:
        return [self.chunk(each, number) for each in self.conditions for number in self.repetitions]

    def covers(self, chunk: Chunk) -> bool:
        return self.catches_up or any(each.condition_id == chunk.condition_id for each in self.conditions)

    def scores(self, condition: Condition) -> dict[str, list[float | None]]:
        """The stored score of each repetition, by instruction hash."""
        task = condition.task.name
        stored = [
            self.chunk(condition, number).scores_of(self.gradings[task].grading_id)
            for number in self.repetitions
        ]
        return {
            each.instruction.instruction_hash: [
                scores.get(condition.conversation_id(each.instruction, number))
                for number, scores in enumerate(stored, 1)
            ]
            for each in self.instructions[task]
        }

    def conversation_ids(self, chunk: Chunk) -> frozenset[str]:
        """The conversations of a stored chunk that this plan asks for."""
        if chunk.name not in self._chunk_names:
            return frozenset()
        hashes = (selected.instruction.instruction_hash for selected in self.instructions[chunk.task])
        return frozenset(map(chunk.conversation_id, hashes))

    @cached_property
    def _chunk_names(self) -> set[str]:
        return {chunk.name for chunk in self.chunks}

    @cached_property
    def speakers(self) -> list[Speaker]:
        """The models that it may call."""
        speakers: list[Speaker | None] = [self.assistant]
        for condition in self.conditions:
            grading = self.gradings[condition.task.name]
            speakers += [*condition.speakers, grading.labeller, grading.judge]
            speakers.append(condition.user.translator.speaker if condition.user.translator else None)
            speakers.append(self.constraint_judge if condition.setting.is_recovery else None)
        return list({(speaker.role, speaker.speaker_id): speaker for speaker in speakers if speaker}.values())

    def other_names(self) -> set[str]:
        """Other names that these conditions are stored under."""
        paths = (
            CONDITIONS.path(self.home, self.model_folder, each.task.name, each.condition_id)
            for each in self.conditions
        )
        return {row["model"] for path in paths for row in CONDITIONS.read(path)} - {self.assistant.model.name}

    def store(self) -> None:
        """Save the specification beside the results that it will make."""
        bring_back(self.home, [each.evaluation_id for each in self.evaluations])
        for each in self.conditions:  # what is run here is this home's own from now on
            merge_mark(self.home, self.model_folder, each.task.name, each.condition_id).unlink(
                missing_ok=True
            )
        for evaluation in self.evaluations:
            for condition in evaluation.conditions:
                grading, place = self.gradings[condition.task.name], (self.model_folder, condition.task.name)
                name = f"{evaluation.evaluation_id}-{condition.setting.name}"
                self._store_row(GRADINGS, grading.row(), grading.grading_id)
                self._store_row(CONDITIONS, condition.row(), *place, condition.condition_id)
                self._store_row(EVALUATIONS, evaluation.row(condition, grading.grading_id), *place, name)

    def _store_row(self, table: Table, row: Row, *parts: str) -> None:
        path = table.path(self.home, *parts)
        if table.read(path) != [row]:
            table.write(path, [row])


def model_folder(assistant: Speaker) -> str:
    """Named for the resolved id, so that renaming an alias pays for nothing again."""
    return folder_name(assistant.model_id)
