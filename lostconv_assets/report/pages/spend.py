"""What was paid for."""

from collections.abc import Iterator

from lostconv_assets.report.blocks import Answer, Block, Empty, Note, Page, Section, Table
from lostconv_assets.report.columns import count, dollars, words
from lostconv_assets.report.source import Source
from lostconv_assets.report.wording import counted, provenance
from lostconv_assets.store.tables import Row

# A conversation can be in several rows of `metrics`, so only the calls themselves add up to the bill.
CALLS = """
    select
        {keys},
        count(*) as n_calls,
        sum(prompt_tokens)::bigint as prompt_tokens,
        sum(cached_tokens)::bigint as cached_tokens,
        sum(completion_tokens)::bigint as completion_tokens,
        sum(cost_usd) as cost_usd,
        count(*) - count(cost_usd) as n_unpriced_calls
    from llm_calls group by all order by {order}"""
AMOUNTS = [
    dollars("USD", "cost_usd"),
    count("Calls", "n_calls"),
    count("Sent", "prompt_tokens", group="Tokens"),
    count("Cached", "cached_tokens", group="Tokens"),
    count("Received", "completion_tokens", group="Tokens"),
    count("Calls with no price", "n_unpriced_calls"),
]


def pages(source: Source) -> Iterator[Page]:
    (total,) = source.rows(CALLS.format(keys="'all' as calls", order="all"))
    lede = (
        "Every call that lostconv made, by the model that answered it and its role: the assistant "
        "under test, "
        "or a helper such as the simulated user, the labeller or the judge."
    )
    blocks: list[Block] = [Empty.until_run("No model has been called.")]
    answers = []
    if total["n_calls"]:
        caption = "Each call counts once. Calls with no price are missing from the USD. " + provenance(
            [row for row in source.results if row["origin"] == "simulated"]
        )
        by_model = source.rows(CALLS.format(keys="model, role", order="model, role"))
        by_day = source.rows(
            CALLS.format(keys="(called_at at time zone 'UTC')::date as day", order="day desc")
        )
        answers.append(
            Answer(_total(total["n_calls"], total["cost_usd"], total["n_unpriced_calls"]), _dearest(by_model))
        )
        blocks = [
            Table(
                "spend",
                "Spend by model and role",
                caption,
                [words("Model", "model"), words("Role", "role"), *AMOUNTS],
                by_model,
            ),
            Table("spend-by-day", "Spend by day", caption, [words("Day (UTC)", "day"), *AMOUNTS], by_day),
        ]
    if any(row["origin"] == "imported" for row in source.results):
        blocks.append(
            Note(
                "Imported conversations cost nothing here. What their logs say is in metrics.logged_cost_usd."
            )
        )
    yield Page("spend.html", "What did it cost?", lede, [Section("spend", "", "", blocks)], answers)


def _dearest(by_model: list[Row]) -> str:
    priced = [row for row in by_model if row["cost_usd"]]
    if len(priced) < 2:
        return ""
    row = max(priced, key=lambda row: row["cost_usd"])
    share = row["cost_usd"] / sum(each["cost_usd"] for each in priced)
    return f"The largest part, {share:.0%}, went to the model {row['model']}, in the role {row['role']}."


def _total(n_calls: int, cost_usd: float | None, n_unpriced: int) -> str:
    calls = counted(n_calls, "call")
    if cost_usd is None:
        return f"{calls}, none of which has a known price."
    amount = f"${cost_usd:,.2f}" if cost_usd == 0 or cost_usd >= 0.005 else "under $0.01"
    return f"{calls} cost {amount}" + (
        f", not counting {n_unpriced:,} with no known price." if n_unpriced else "."
    )
