"""Fetches Spider's zip and takes the dev databases out of it."""

from pathlib import Path

from lostconv_assets.downloads import Download
from lostconv_assets.tasks.archives import ZippedFiles

DRIVE_ID = "1403EGqzIDoHMdQF4c9Bkyl7dZLZ5Wt6J"
DRIVE_PAGE = f"https://drive.google.com/file/d/{DRIVE_ID}/view"
ARCHIVE = Download(
    f"https://drive.usercontent.google.com/download?id={DRIVE_ID}&export=download&confirm=t",
    "spider_data.zip",
    # Spider publishes no checksum. This is the one that other projects record for the file.
    sha256="00636695dabed6b5f4b8328a16b13e069a2f16591d5efcce57660669c85b121b",
)
DEV_DATABASES = (
    "battle_death", "car_1", "concert_singer", "course_teach", "cre_Doc_Template_Mgt", "dog_kennels",
    "employee_hire_evaluation", "flight_2", "museum_visit", "network_1", "orchestra", "pets_1",
    "poker_player", "real_estate_properties", "singer", "student_transcripts_tracking", "tvshow", "voter_1",
    "world_1", "wta_1",
)  # fmt: skip
ZIPPED = ZippedFiles(
    "Spider", [f"database/{db}/{db}.sqlite" for db in DEV_DATABASES], lambda name: name.partition("/")[2]
)


def how_to_get_databases(folder: Path) -> str:
    return (
        f"Download spider_data.zip from {DRIVE_PAGE} and unpack what its `database` folder holds "
        f"into {folder / 'database'}"
    )


def fetch_databases(folder: Path, archive: Download = ARCHIVE) -> None:
    """Adds the dev databases that `folder` lacks, and replaces none."""
    ZIPPED.fetch(archive, folder, f"Spider's databases are missing. {how_to_get_databases(folder)}")
