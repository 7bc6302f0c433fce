"""The Dagster instance that the command line and the UI share."""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, cast

import dagster as dg
import yaml
from filelock import FileLock
from sqlalchemy.exc import ArgumentError, DBAPIError

from lostconv_assets.defs.dagster_private import CheckError, NoOpComputeLogManager
from lostconv_assets.defs.event_log import KeptOpenEventLog
from lostconv_assets.defs.workers.broker import broker_url
from lostconv_assets.errors import InputError, LostconvError
from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home, bundled, replacing
from lostconv_assets.llm.keys import scrub

if TYPE_CHECKING:
    from lostconv_assets.defs.workers.launcher import WorkerLauncher

MISREAD_IN_URL = re.compile(r"\?|%[0-9A-Fa-f]{2}")


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    settings = home.dagster / "dagster.yaml"
    try:
        with _open(home, settings) as instance:
            yield instance
    except Exception as error:
        # By its module, since dagster_postgres is an extra.
        if not (isinstance(error, DBAPIError) or type(error).__module__.startswith("dagster_postgres")):
            raise
        # A driver's own words can hold a part of the password, where that was not percent-encoded.
        cause = (
            error.orig if isinstance(error, DBAPIError) and "sqlite" in type(error.orig).__module__ else None
        )
        is_damaged = re.search("malformed|not a database", str(cause))
        cure = f" First delete {home.dagster / 'history'}, which is damaged." if is_damaged else ""
        raise LostconvError(
            f"The database of Dagster's run history, set in {settings}, cannot be used "
            f"({cause or 'it is down, or refuses the login'}). Saved replies are kept; run again to go on."
            + cure
        ) from None


def check_run_launcher(instance: dg.DagsterInstance) -> None:
    """If dagster.yaml sends launches to workers, names now what would make each of them fail."""
    launcher = instance.get_ref().run_launcher_data
    if launcher and launcher.module_name.startswith(f"{__package__}.workers"):
        broker_url()  # says what is missing, before the extra is imported
        cast("WorkerLauncher", instance.run_launcher).check_instance()


def dagster_home(home: Home) -> Path:
    """The path by which Dagster is to reach the home's `dagster/`.

    Dagster pastes it into SQLite addresses, where `?` and `%20` mean something else. A path with one of
    those is reached through a link in the temporary folder.
    """
    if not MISREAD_IN_URL.search(str(home.dagster)):
        return home.dagster
    links = Path(tempfile.gettempdir(), f"lostconv-{os.getuid()}")
    link = links / content_hash(str(home.dagster))
    with suppress(OSError):
        if not MISREAD_IN_URL.search(str(links)):
            links.mkdir(mode=0o700, exist_ok=True)
            found = links.lstat()
            # Whoever else could write there could point the link elsewhere.
            if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o022:
                with suppress(FileExistsError):
                    link.symlink_to(home.dagster)
                if link.readlink() == home.dagster:
                    return link
    raise InputError(
        f"Dagster cannot use {home.dagster}, for the ? or % in its path, and no link to it can be made in "
        f"{links}. Set LOSTCONV_HOME or TMPDIR to another folder."
    )


def _open(home: Home, settings: Path) -> dg.DagsterInstance:
    folder = dagster_home(home)
    home.dagster.mkdir(parents=True, exist_ok=True)
    # Two first runs at once would both create Dagster's tables.
    with FileLock(home.dagster / "setup.lock"):
        if not settings.exists():
            with replacing(settings) as draft:
                shutil.copyfile(bundled("dagster.yaml"), draft)
        event_log = {
            "module": KeptOpenEventLog.__module__,
            "class": KeptOpenEventLog.__name__,
            "config": {"base_dir": str(folder / "history" / "runs")},
        }
        has_own_log = {"storage", "event_log_storage"} & _keys(settings)
        overrides = {} if has_own_log else {"event_log_storage": event_log}
        # Capturing output would pass the terminal through helper processes, which Ctrl-C kills.
        overrides["compute_logs"] = {
            "module": NoOpComputeLogManager.__module__,
            "class": NoOpComputeLogManager.__name__,
        }
        try:
            instance = dg.DagsterInstance.local_temp(str(folder), overrides)
            instance.get_runs_count()
        except dg.DagsterInvalidConfigError as error:
            # Where a variable is not set, the message holds a whole stack trace.
            causes = " ".join(each.message.partition("Stack Trace:")[0] for each in error.errors)
            raise InputError(f"{settings}: {scrub(causes or str(error))}") from None
        except (ImportError, ArgumentError, ValueError, CheckError):
            raise InputError(
                f"The storage in {settings} cannot be loaded. Postgres needs the cluster extra, and an "
                "address that starts with postgresql+psycopg2:// and has its password percent-encoded."
            ) from None
        return instance


def _keys(settings: Path) -> set[str]:
    try:
        return set((yaml.safe_load(settings.read_bytes()) or {}).keys())
    except (yaml.YAMLError, AttributeError):
        raise InputError(f"{settings} is not a valid YAML mapping. Mend it, or delete it.") from None
