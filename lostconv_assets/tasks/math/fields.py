"""What a math instruction holds."""

from decimal import Decimal
from fractions import Fraction

from pydantic import BaseModel, field_validator

from lostconv_assets.tasks.base import Text
from lostconv_assets.tasks.math.score import is_reference, reference_value


class MathFields(BaseModel):
    question: Text
    answer: str
    """A number or a LaTeX expression, after `####` if there is working."""

    @field_validator("answer", mode="before")
    @classmethod
    def _number_as_text(cls, answer: object) -> object:
        is_number = isinstance(answer, int | float) and not isinstance(answer, bool)
        return f"{Decimal(str(answer)):f}" if is_number else answer

    @field_validator("answer")
    @classmethod
    def _ends_in_a_value(cls, answer: str) -> str:
        if not is_reference(answer.rpartition("####")[2].strip()):
            raise ValueError("must be one number or LaTeX expression, after '####' if there is working")
        return answer

    @property
    def working(self) -> str:
        return self.answer.rpartition("####")[0]

    @property
    def final_answer(self) -> str:
        return self.answer.rpartition("####")[2].strip()

    @property
    def value(self) -> Fraction | None:
        """None unless the answer is a plain number."""
        return reference_value(self.final_answer, self.question)
