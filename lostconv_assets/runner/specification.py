"""What a launch is to do. Commands, Python, the UI, a night and a worker each build one."""

import uuid

from pydantic import Field

from lostconv_assets.config.file import Config
from lostconv_assets.config.options import RunOptions
from lostconv_assets.home import Home
from lostconv_assets.records import Record


class RunSpec(Record):
    options: RunOptions
    """With absolute paths. Those that are unset come from `config`, else from our defaults."""
    config: Config
    home: Home
    ledger: str = Field(default_factory=lambda: f"launch-{uuid.uuid4().hex}")
    """Launches that name the same ledger share one budget."""
