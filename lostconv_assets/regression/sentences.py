"""A verdict in words, for the terminal, the UI and the webhook alike."""

from lostconv_assets.regression.differences import Difference


def describe_verdict(verdict: str, difference: Difference, confidence: float, margin: float) -> str:
    within = f" (within {margin:g} points)" if verdict == "no change" else ""
    return f"{verdict}{within}. {describe_difference(difference, confidence)}"


def describe_difference(difference: Difference, confidence: float) -> str:
    return (
        f"SHARDED went from {difference.before:.1f} to {difference.after:.1f}: {signed(difference.change)} "
        f"points ({describe_level(confidence)} interval {describe_interval(difference)}), "
        f"on {difference.n_instructions:,} instructions."
    )


def describe_level(confidence: float) -> str:
    return f"{100 * confidence:.4g}%"


def describe_interval(difference: Difference) -> str:
    return f"{signed(difference.low)} to {signed(difference.high)}"


def signed(points: float) -> str:
    return f"{points:+z.1f}"
