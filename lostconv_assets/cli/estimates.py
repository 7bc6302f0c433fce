"""Prints what a launch still has to spend."""

from collections import defaultdict
from collections.abc import Collection

from rich import box
from rich.console import Console
from rich.table import Table

from lostconv_assets.llm.ids import LOCAL, split_id
from lostconv_assets.report.wording import counted
from lostconv_assets.runner.batches.outlook import Outlook
from lostconv_assets.runner.estimate import (
    REPLY_TOKENS,
    THINKING_TOKENS,
    TOKENS_A_SECOND,
    Estimate,
    RoleEstimate,
)
from lostconv_assets.text import plain

ASSUMPTIONS = (
    f"This assumes that no conversation ends early, replies of {REPLY_TOKENS} tokens "
    f"({THINKING_TOKENS:,} more with thinking), {TOKENS_A_SECOND} tokens a second, no prefix caching, "
    "and one round of calls a turn where there are tools."
)


def print_estimates(
    estimates: dict[str, Estimate], budget_usd: float, console: Console, are_together: bool = False
) -> None:
    """`are_together` if the models run at the same time."""
    for model, estimate in estimates.items():
        console.print(f"Estimate for {plain(model)}{_still_to_do(estimate)}")
        if estimate.roles:
            console.print(_table(estimate))
        if len(estimate.outlook.usd) > 1:
            console.print(_deliveries(estimate.outlook))
    roles = [role for estimate in estimates.values() for role in estimate.roles.values()]
    if not roles:
        return
    cost = sum(role.cost_usd or 0.0 for role in roles)
    n_unpriced = sum(role.calls for role in roles if role.cost_usd is None)
    n_calls = sum(role.calls for role in roles)
    money = "cost unknown" if n_unpriced == n_calls else _dollars(cost)
    unpriced = f" (and {n_unpriced:,} calls with no price)" if 0 < n_unpriced < n_calls else ""
    seconds = _seconds_together(estimates.values()) if are_together else sum(each.seconds for each in roles)
    batched = [each.outlook for each in estimates.values() if any(map(_is_batched, each.roles.values()))]
    times = [f"about {_duration(seconds)}"] if seconds or not batched else []
    if batched:
        times.append(f"{counted(max(each.n_waves for each in batched), 'wave')} of up to 24 h")
    console.print(f"In all: {n_calls:,} calls, {money}{unpriced}, {' and '.join(times)}. {ASSUMPTIONS}")
    held = max((each.most_held_usd for each in batched), default=0.0)
    if cost <= budget_usd < held + cost:
        console.print(
            f"A batch holds its worst case of the budget until it ends, here up to {_dollars(held)}. With "
            f"{_dollars(budget_usd)}, waves may go in parts, one after another. A --budget of "
            f"{_dollars(held + cost)} lets each go whole.",
            style="yellow",
        )
    if cost > budget_usd:
        console.print(
            f"The budget of {_dollars(budget_usd)} will not cover this. The run stops when it is spent, "
            "and the next one goes on from there. Raise it with --budget.",
            style="yellow",
        )


def _deliveries(outlook: Outlook) -> str:
    waves = f", in {counted(outlook.n_waves, 'wave')}"
    ways = (f"{way} {_dollars(usd)}{waves * (way == 'batch')}" for way, usd in outlook.usd.items())
    return f"By --delivery: {'; '.join(ways)}."


def _is_batched(role: RoleEstimate) -> bool:
    return role.speaker.model.delivery == "batch"


def _seconds_together(estimates: Collection[Estimate]) -> float:
    """The slowest model's, unless a helper that they share, or this machine's cores, hold them all up."""
    by_endpoint = defaultdict[str, float](float)
    for role in (role for estimate in estimates for role in estimate.roles.values()):
        model = role.speaker.model
        by_endpoint[LOCAL if split_id(model)[0] == LOCAL else model.name] += role.seconds
    return max([*by_endpoint.values(), *(each.seconds for each in estimates)])


def _still_to_do(estimate: Estimate) -> str:
    n = estimate.n_conversations
    if estimate.n_to_regrade:
        return (
            f": not known in full. A new scorer has yet to regrade "
            f"{counted(estimate.n_to_regrade, 'stored conversation')}, and a run plays on any whose last "
            "answer turns wrong. Those calls are not counted here."
            + (f" At least {counted(n, 'conversation')} still to do." if n else "")
        )
    if not n and estimate.roles:  # sharding makes calls, but holds no conversation
        return ":"
    return f": {counted(n, 'conversation')} still to do."


def _table(estimate: Estimate) -> Table:
    table = Table("Role", "Model", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in ("Calls", "Tokens in", "Tokens out", "Cost", "Time"):
        table.add_column(heading, justify="right", no_wrap=True)
    for name, role in estimate.roles.items():
        counts = (f"{count:,}" for count in (role.calls, role.prompt_tokens, role.completion_tokens))
        cost = "unknown" if role.cost_usd is None else _dollars(role.cost_usd)
        model = role.speaker.model
        way = f" ({model.delivery})" if model.delivery else ""
        time = "waves" if _is_batched(role) else _duration(role.seconds)
        table.add_row(name, plain(model.name + way), *counts, cost, time)
    return table


def _dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}"


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
