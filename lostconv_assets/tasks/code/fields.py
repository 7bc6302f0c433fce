"""What a code instruction holds: the keys of a HumanEval or a LiveCodeBench record."""

import ast
import json
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, field_validator, model_validator

from lostconv_assets.tasks.base import Text
from lostconv_assets.tasks.code.syntax import IMPORTS, Statement, parse_or_empty
from lostconv_assets.tasks.code.tested_function import Function, functions


class Metadata(BaseModel):
    func_name: str | None = None


class CodeFields(BaseModel):
    prompt: Text | None = None
    """A signature with a docstring, or the problem in words."""
    question_content: Text | None = None
    starter_code: str | None = None
    test: Text | None = None
    """Python that defines `check(candidate)`. With it, the cases are not used."""
    public_test_cases: str | list[Any] | None = None
    private_test_cases: str | list[Any] | None = None
    entry_point: str | None = None
    metadata: Metadata | None = None
    reference_solution: Text | None = None

    @field_validator("metadata", mode="before")
    @classmethod
    def _from_json(cls, metadata: object) -> object:
        try:
            return json.loads(metadata or "{}") if isinstance(metadata, str) else metadata
        except (ValueError, RecursionError):
            raise ValueError("must be an object, or the JSON of one") from None

    @model_validator(mode="after")
    def _states_a_problem(self) -> Self:
        if self.prompt is None and self.question_content is None:
            raise ValueError("give prompt (or question_content)")
        return self

    @property
    def problem(self) -> str:
        return self.prompt or self.question_content or ""

    @property
    def function_name(self) -> str | None:
        stated = self.entry_point or (self.metadata.func_name if self.metadata else None)
        return stated or (self.signatures[-1].name if self.signatures else None)

    @cached_property
    def signatures(self) -> list[Function]:
        starter = (self.starter_code or "").rstrip()
        # A starter ends where the body would begin.
        return functions(self._prompt_code or parse_or_empty(starter) or parse_or_empty(f"{starter} pass"))

    @property
    def is_prompt_code(self) -> bool:
        return bool(functions(self._prompt_code))

    @property
    def given_code(self) -> list[Statement]:
        """The prompt's imports, constants and helpers."""
        kinds = (*IMPORTS, ast.Assign, ast.AnnAssign)
        asked = [each.statement for each in self.signatures if each.name == self.function_name]
        return [
            statement
            for statement in (self._prompt_code if self.is_prompt_code else [])
            if statement not in asked and (statement.is_definition or isinstance(statement.node, kinds))
        ]

    @cached_property
    def _prompt_code(self) -> list[Statement]:
        prompt = (self.prompt or "").rstrip()
        return parse_or_empty(prompt) or parse_or_empty(f"{prompt} pass")
