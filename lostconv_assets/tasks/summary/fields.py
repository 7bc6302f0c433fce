"""What a summary instruction holds."""

from collections import Counter
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from lostconv_assets.records import Shard
from lostconv_assets.tasks.base import Text


class _Part(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Document(_Part):
    document_index: Annotated[int, Field(ge=0, lt=1_000_000)]
    """The number by which it is shown and cited."""
    document_text: Text
    document_id: str | None = None


class Insight(_Part):
    insight_id: str
    insight: Text


class SummaryFields(_Part):
    topic: Text
    query: Text
    documents: Annotated[list[Document], Field(min_length=1)]
    insights: Annotated[list[Insight], Field(min_length=1)]
    insightid2ref_citations: dict[str, list[int] | None]
    """The documents that hold each insight. In the release these are the whole haystack's, shown or not."""

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        number, count = Counter(each.document_index for each in self.documents).most_common(1)[0]
        if count > 1:
            raise ValueError(f"two documents have the `document_index` {number}")
        for insight in self.insights:
            if not self.insightid2ref_citations.get(insight.insight_id):
                raise ValueError(f"`insightid2ref_citations` lists nothing for insight {insight.insight_id}")
        return self

    def reference_citations(self, insight: Insight) -> frozenset[int]:
        return frozenset(self.insightid2ref_citations[insight.insight_id] or ())


def document_numbers(shard: Shard) -> list[int] | None:
    """None unless the shard's `doc_idxs` is a list of whole numbers."""
    numbers = shard.fields.get("doc_idxs")
    return numbers if isinstance(numbers, list) and all(type(each) is int for each in numbers) else None
