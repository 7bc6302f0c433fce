"""Single-turn instructions, from a source benchmark or a user's file, ready to be sharded."""

from lostconv_assets.sharding.raw.instruction import RawInstruction
from lostconv_assets.sharding.raw.readers import BENCHMARKS, load_raw

__all__ = ["BENCHMARKS", "RawInstruction", "load_raw"]
