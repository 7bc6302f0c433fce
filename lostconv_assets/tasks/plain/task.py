"""The base of tasks that need only their fields and a way to grade an answer."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BaseModel

from lostconv_assets.errors import Fault
from lostconv_assets.prompts import PLACEHOLDER
from lostconv_assets.records import FULL_MARKS, Instruction, Mark, Reading, Shard
from lostconv_assets.tasks.base import Form, Task
from lostconv_assets.tasks.labels import asks_for_more, label_without_answer
from lostconv_assets.tasks.plain import short_answers
from lostconv_assets.tasks.plain.sentences import statements

WRITES_MESSAGES = ("system_prompt", "full_message", "concat_message", "shard_message")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


Text = Annotated[str, AfterValidator(_not_blank)]


def one_or_several(value: object) -> object:
    return value if isinstance(value, list) else [value]


class PlainFields(BaseModel):
    question: Text
    """The whole instruction."""
    system_prompt: str | None = None
    """Goes before the task's, in every setting."""


class PlainTask(Task):
    Fields: ClassVar[type[PlainFields]] = PlainFields
    answer_description = "a complete answer to the user's request"
    has_short_answer: ClassVar[bool] = False
    """If so, the assistant is asked for an `Answer:` line. If not, the whole reply is the answer."""
    own_prompts: ClassVar[Mapping[str, str]] = {}
    """Texts to send in place of the generic `system`, `full` and `concat`. `{{key}}` is a field's value."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not (isinstance(cls.Fields, type) and issubclass(cls.Fields, PlainFields)):
            raise TypeError(f"{cls.__name__}.Fields must derive from PlainFields")
        # Text that no condition hashes could be edited, and old replies reused for it.
        for method in WRITES_MESSAGES:
            if getattr(cls, method) is not getattr(PlainTask, method) and (
                cls.prompt_texts is PlainTask.prompt_texts
            ):
                raise TypeError(f"{cls.__name__} overrides {method}; put its text in own_prompts instead")
        for kind, text in cls.own_prompts.items():
            if kind not in ("system", "full", "concat"):
                raise TypeError(f"{cls.__name__}.own_prompts has {kind!r}; the keys are system, full, concat")
            used, needed = set(PLACEHOLDER.findall(text)), {"shards"} if kind == "concat" else set()
            if unknown := used - needed - set(cls.Fields.model_fields):
                raise TypeError(f"the {kind} prompt of {cls.__name__} names no field: {min(unknown)}")
            if needed - used:
                raise TypeError(f"the concat prompt of {cls.__name__} must hold {{{{shards}}}}")

    @abstractmethod
    def grade(self, fields: Any, answer: str) -> bool | float:
        """Whether the answer is right; or 0 to 100, with `has_partial_credit`. `fields` is a `Fields`."""

    def fields(self, instruction: Instruction) -> Any:
        return self.Fields.model_validate(instruction.fields)

    def prompt_texts(self, form: Form) -> dict[str, str]:
        kinds = ["system"] + ["short_answer"] * self.has_short_answer + [form] * (form != "sharded")
        return {f"plain/{kind}": self._template(kind) for kind in kinds}

    def system_prompt(self, instruction: Instruction) -> str:
        parts = [self.fields(instruction).system_prompt or "", self._render("system", instruction)]
        if self.has_short_answer:
            parts.append(self._template("short_answer"))
        return "\n\n".join(part for part in parts if part.strip())

    def full_message(self, instruction: Instruction) -> str:
        return self._render("full", instruction)

    def concat_message(self, instruction: Instruction, shards: Sequence[Shard]) -> str:
        return self._render("concat", instruction, shards="\n".join(f"- {shard.text}" for shard in shards))

    def candidates(self, reply: str) -> list[str]:
        if self.has_short_answer:
            return short_answers.candidates(reply)
        return [reply.strip()] if reply.strip() else []

    def read(self, reply: str) -> Reading:
        if self.has_short_answer:
            return short_answers.read(reply)
        if not (answer := reply.strip()):
            return Reading(label="missing")
        # Even a refusal may be what the instruction wants, and only attempts are scored.
        only_asks = asks_for_more(reply) and not statements(reply)
        return Reading(label=label_without_answer(reply) if only_asks else "answer_attempt", answer=answer)

    def score(self, instruction: Instruction, answer: str) -> Mark:
        fields = self.fields(instruction)
        try:
            grade: object = self.grade(fields, answer)
        except Fault:
            raise
        except Exception as error:  # a plugin's bug must not end a paid run, nor pass for a wrong answer
            raise Fault(f"The {self.name} scorer failed: {error!r}") from error
        if isinstance(grade, bool):
            return Mark(score=FULL_MARKS * grade)
        # Without this check, a scorer that returns 1.0 for a right answer would report 1%.
        if isinstance(grade, Real) and (
            0 <= float(grade) <= FULL_MARKS if self.has_partial_credit else grade in (0, FULL_MARKS)
        ):
            return Mark(score=float(grade))
        raise Fault(
            f"The {self.name} scorer returned {grade!r:.60}. It must return True or False; "
            "or a number from 0 to 100, with has_partial_credit = True."
        )

    def reference_answer(self, instruction: Instruction) -> str | None:
        return None

    def _template(self, kind: str) -> str:
        name = f"plain/{kind}"
        return self.own_prompts.get(kind, self.prompts.starting_with(name)[name])

    def _render(self, kind: str, instruction: Instruction, **more: str) -> str:
        values = {key: "" if value is None else str(value) for key, value in self.fields(instruction)} | more
        return PLACEHOLDER.sub(lambda found: values[found[1]], self._template(kind))
