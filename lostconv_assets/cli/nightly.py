"""`lostconv nightly`: one night, for cron or CI."""

from contextlib import closing
from datetime import date

from lostconv_assets.api.launcher import validation_warnings
from lostconv_assets.cli.estimates import print_estimates
from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import out
from lostconv_assets.config.file import load_config
from lostconv_assets.config.options import parse_options
from lostconv_assets.defs.instance import open_instance
from lostconv_assets.defs.jobs import NIGHTLY_JOB_NAME
from lostconv_assets.defs.launches import execute_job
from lostconv_assets.defs.resources import Launcher
from lostconv_assets.errors import LostconvError
from lostconv_assets.home import Home
from lostconv_assets.regression.nights.agenda import Due
from lostconv_assets.regression.nights.history import History
from lostconv_assets.regression.nights.night import Night
from lostconv_assets.regression.nights.webhook import address_in
from lostconv_assets.regression.sides import label
from lostconv_assets.regression.upgrade import is_graded_by
from lostconv_assets.runner.estimate import Estimate, estimate
from lostconv_assets.text import plain


def nightly(budget: float | None, day: date | None, dry_run: bool) -> int:
    budget = parse_options({"budget": budget}).budget
    night = Night(Home.from_environment(), load_config(), TerminalWatcher(), day, budget)
    if dry_run:
        return _dry_run(night)
    try:
        with night.reporting_failure(), open_instance(night.home) as instance:
            execute_job(NIGHTLY_JOB_NAME, Launcher(night.home, night.watcher, night=night), instance, {})
    finally:  # the verdicts stand even if they could not be published
        for check in night.checks:
            out.print(plain(check.summary), soft_wrap=True)
    if not night.checks:
        out.print("No model is due.")
        return int(bool(night.webhook_failure))
    # Only now may a bad experiment end the command: the webhook has had to hear of it first.
    for warning in validation_warnings(night.launch):
        night.watcher.warn(warning)
    night.watcher.say(f"Made {night.n_calls:,} calls.")
    is_alarming = any(check.is_alarming for check in night.checks)
    return int(is_alarming or bool(night.webhook_failure))


def _dry_run(night: Night) -> int:
    out.print(f"The night of {night.date} has a budget of ${night.launch.budget.limit_usd:,.2f}.")
    agenda, failures = night.find_due(History(night.home))
    night.warn_of_retirements(agenda)
    for due in agenda:
        out.print(
            plain(f"{label(due.model, due.snapshot)}: {'unfinished' if due.is_unfinished else due.kind}")
        )
    if not agenda:
        out.print("No model is due.")
    estimates = {label(due.model, due.snapshot): each for due in agenda if (each := _rehearse(night, due))}
    if estimates:
        print_estimates(estimates, night.launch.budget.limit_usd, out)
        out.print("That is the most. Each sample stops once its verdict is settled.")
    if (variable := night.config.nightly.webhook_env) and not address_in(variable):
        night.watcher.warn(f"A real night could not call the webhook, since {variable} is not set.")
    for failure in filter(None, failures.values()):
        night.watcher.warn(failure)
    return int(any(failures.values()))


def _rehearse(night: Night, due: Due) -> Estimate | None:
    """The most that a sample could spend. It warns now of what would otherwise be found in the morning."""
    most = None
    try:
        sample = night.sample_for(due)
        with closing(sample.run) as run:
            most = estimate(sample.plan, run.pool)
            run.check_models()
            if is_graded_by(sample.baseline, sample.plan.gradings):
                sample.check_baseline()
            else:  # only regrading it, as a real night does first, can tell whether it then matches
                night.watcher.warn(
                    f"The baseline of {due.model} was graded differently. A night regrades it if a scorer is "
                    "new, and gives no verdict if the labeller or judge differs."
                )
    except LostconvError as error:
        night.watcher.warn(f"A real night would give {due.model} no verdict: {error}")
    return most
