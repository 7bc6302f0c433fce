"""Measure how badly a language model gets lost when a task arrives over several turns.

Example:
    >>> import lostconv
    >>> results = lostconv.run(models=["openai/gpt-5.5"], instructions="starter", runs=2)
    >>> results.leaderboard
"""

from lostconv_assets.api.comparisons import compare
from lostconv_assets.api.episode import Episode, StepResult
from lostconv_assets.api.instructions import load_instructions
from lostconv_assets.api.queries import query
from lostconv_assets.api.remedies import apply_remedy
from lostconv_assets.api.runs import Results, run
from lostconv_assets.api.scores import score
from lostconv_assets.errors import Fault, InputError, LostconvError
from lostconv_assets.records import Instruction, Message, Shard

__all__ = [
    "Episode",
    "Fault",
    "InputError",
    "Instruction",
    "LostconvError",
    "Message",
    "Results",
    "Shard",
    "StepResult",
    "apply_remedy",
    "compare",
    "load_instructions",
    "query",
    "run",
    "score",
]
