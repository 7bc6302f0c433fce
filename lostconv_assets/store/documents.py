"""A record kept as one JSON file: a decision that cannot be rebuilt from the journal."""

import json
from pathlib import Path
from typing import Self

from lostconv_assets.errors import LostconvError
from lostconv_assets.home import replacing
from lostconv_assets.records import FORMAT_VERSION, Record
from lostconv_assets.store.parquet import require_readable


class Document(Record):
    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = json.loads(path.read_bytes())
            require_readable(int(content["format_version"]), path)
            return cls.model_validate(content)
        except (ValueError, KeyError, TypeError):
            raise LostconvError(f"{path} is damaged. Restore it, or delete it.") from None

    def write(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_text(self.model_dump_json(), encoding="utf-8")
