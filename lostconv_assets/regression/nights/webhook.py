"""Posts the night's verdicts to a Slack-compatible webhook."""

import html
import os
import re
import time
from datetime import date

from lostconv_assets.errors import LostconvError
from lostconv_assets.regression.nights.history import History
from lostconv_assets.web import RequestFailed, request

RETRY_SECONDS = (1, 4)
MOST_CHARACTERS = 30_000
"""Slack cuts a message at 40,000."""
# Slack needs angle brackets for these, but Mattermost and Discord do not.
CALL_TO_ALL = re.compile(r"@(?=(channel|here|everyone|all)\b)", re.IGNORECASE)


def announce(history: History, variable: str | None) -> str | None:
    """Post, in one message, each verdict that has not arrived yet. Returns why that failed, if it did."""
    news = [check for check in history.checks if check.announced != check.verdict]
    news.sort(key=lambda check: (check.night, check.verdict == "regressed"), reverse=True)
    if news and variable:
        try:
            post(variable, "\n\n".join(f"lostconv, {check.night}: {check.summary}" for check in news))
        except LostconvError as error:
            return f"{error} The next night tries again."
    for check in news:
        history.save(check.but(announced=check.verdict))
    return None


def announce_failure(night: date, reason: str, variable: str | None) -> str | None:
    """Returns why the webhook failed too, if it did."""
    try:
        if variable:
            post(variable, f"lostconv, {night}: the night did not finish. {reason}")
    except LostconvError as error:
        return str(error)
    return None


def address_in(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def post(variable: str, text: str) -> None:
    url = address_in(variable)
    if not url:
        raise LostconvError(f"The webhook was not called, since {variable} is not set.")
    inert = CALL_TO_ALL.sub("@\N{ZERO WIDTH SPACE}", html.escape(text[:MOST_CHARACTERS], quote=False))
    message = {"text": inert, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    for wait in (*RETRY_SECONDS, None):
        try:
            request(url, {"Content-Type": "application/json"}, message)
            return
        except RequestFailed as error:
            if wait is None or not error.may_pass:
                raise LostconvError(f"The webhook in {variable} failed ({error}).") from None
            time.sleep(wait)
