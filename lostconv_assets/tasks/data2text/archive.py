"""Fetches ToTTo's zip, if the user asks for it, and takes the dev file out of it."""

import os
from pathlib import Path, PurePosixPath

from lostconv_assets.downloads import Download
from lostconv_assets.tasks.archives import ZippedFiles

OPT_IN = "LOSTCONV_FETCH_TOTTO"
ARCHIVE = Download("https://storage.googleapis.com/totto-public/totto_data.zip", "totto_data.zip")
DEV_FILE = "totto_dev_data.jsonl"
ZIPPED = ZippedFiles("ToTTo", [DEV_FILE], lambda name: PurePosixPath(name).name)


def how_to_get_dev_file(folder: Path) -> str:
    return (
        f"Scoring does not need it. To cross-check, unpack {DEV_FILE} from {ARCHIVE.url} (about 190 MB) "
        f"into {folder}, or set {OPT_IN}=1 and leave LOSTCONV_SOURCES unset."
    )


def fetch_dev_file(folder: Path, archive: Download = ARCHIVE) -> None:
    if os.environ.get(OPT_IN) == "1":
        advice = f"ToTTo's dev file is missing. Unpack {DEV_FILE} from {archive.url} into {folder}"
        ZIPPED.fetch(archive, folder, advice)
