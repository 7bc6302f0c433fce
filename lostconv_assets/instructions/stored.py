"""The instructions that a home has stored."""

from lostconv_assets.home import Home
from lostconv_assets.records import Instruction
from lostconv_assets.store.tables import INSTRUCTIONS


def stored_instructions(home: Home, task: str) -> dict[str, Instruction]:
    """By hash."""
    return {
        row["instruction_hash"]: Instruction.model_validate_json(row["instruction_json"])
        for path in INSTRUCTIONS.files(home)
        if path.stem == task
        for row in INSTRUCTIONS.read(path, ["instruction_hash", "instruction_json"])
    }
