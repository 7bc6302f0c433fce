"""What a data-to-text instruction holds."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from lostconv_assets.tasks.base import Text


class Data2TextFields(BaseModel):
    table_highlighted_html: Text
    references: Annotated[list[Text], Field(min_length=1)]
    metadata: dict[str, str | int | float | None] | None = None
    fewshot_descriptions: str | None = None
    """Sentences about other tables, one a line."""
    raw_table: Any = None
    """ToTTo's own form of the table. Only the cross-check reads it."""

    @property
    def known_metadata(self) -> dict[str, str]:
        values = {key: str(value) for key, value in (self.metadata or {}).items() if value is not None}
        return {key: value for key, value in values.items() if value.strip()}
