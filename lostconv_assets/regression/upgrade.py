"""Puts both sides of a comparison under today's scorers."""

from collections.abc import Mapping

from lostconv_assets.home import Home
from lostconv_assets.interchange.upgrade import regrade_imports
from lostconv_assets.regression.baseline import Baseline, regraded
from lostconv_assets.regression.sides import JUDGED_SETTING
from lostconv_assets.runner.gradings import Grading
from lostconv_assets.runner.upgrade import regrade_home
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.store.warehouse import is_outdated, open_warehouse, publish


def bring_up_to_date(home: Home, watcher: Watcher) -> None:
    """Regrade what earlier scorers graded, and publish it in today's tables."""
    if any([regrade_home(home, watcher), regrade_imports(home, watcher), is_outdated(home)]):
        _publish(home, watcher)


def is_graded_by(baseline: Baseline, gradings: Mapping[str, Grading]) -> bool:
    pinned = baseline.side.terms[JUDGED_SETTING]
    return all(pinned[task].grading_id == gradings[task].grading_id for task in pinned if task in gradings)


def current_baseline(
    home: Home, baseline: Baseline, watcher: Watcher, gradings: Mapping[str, Grading]
) -> Baseline:
    """The baseline to hold a sample against that has these gradings, by task."""
    if is_graded_by(baseline, gradings):
        return baseline
    regrade_home(home, watcher, gradings)
    regrade_imports(home, watcher)
    _publish(home, watcher)
    with open_warehouse(home) as warehouse:
        current = regraded(warehouse, baseline)
    if current.is_partial and not baseline.is_partial:
        watcher.warn(
            f"The new scorers leave conversations of the baseline {baseline.side.label} unfinished. "
            "`lostconv run` with its options finishes them; it need not be pinned again."
        )
    return current


def _publish(home: Home, watcher: Watcher) -> None:
    for warning in publish(home).warnings:
        watcher.warn(warning)
