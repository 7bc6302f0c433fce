"""What a worker must know of a run before it can open the run's Dagster instance."""

import os
from pathlib import Path
from typing import Self

from filelock import FileLock

from lostconv_assets.config.file import Config
from lostconv_assets.defs.instance import dagster_home
from lostconv_assets.home import Home
from lostconv_assets.records import Record

HEADER = "lostconv_assignment"


class Assignment(Record):
    """It is stored with the run, so it only names the configuration, whose headers may hold a key."""

    home: Home
    config_path: Path | None
    folder: Path
    """The launch's working folder."""
    try_number: int = 1

    @classmethod
    def of(cls, home: Home, config: Config) -> Self:
        return cls(home=home, config_path=config.path, folder=config.folder)

    def sign_of_life(self, run_id: str) -> FileLock:
        """The worker holds it. The system releases it when that process ends, however it ends."""
        return FileLock(self.home.locks / "workers" / f"{run_id}.lock", thread_local=False)

    def enter(self) -> None:
        """Gives this process the launch's surroundings."""
        # A callable is the user's code, and may open files by relative paths.
        os.chdir(self.folder if self.folder.is_dir() else self.home.root)
        os.environ["LOSTCONV_CONFIG"] = str(self.config_path or "")
        os.environ["LOSTCONV_HOME"] = str(self.home.root)
        os.environ["DAGSTER_HOME"] = str(dagster_home(self.home))
