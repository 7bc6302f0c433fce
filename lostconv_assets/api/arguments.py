"""Checks of the arguments that come from Python with no parser before them."""

from lostconv_assets.errors import InputError


def as_text(argument: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{argument}: must be a string, not {type(value).__name__}")
    return value
