"""One night, from the model lists to the webhook."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import date, datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from filelock import FileLock

from lostconv_assets.config.file import Config
from lostconv_assets.config.options import RunOptions
from lostconv_assets.errors import InputError, Interrupted, LostconvError
from lostconv_assets.home import Home
from lostconv_assets.llm.budget import Budget
from lostconv_assets.llm.ids import split_id
from lostconv_assets.llm.keys import scrub
from lostconv_assets.regression.baseline import describe_regrade, find_baseline
from lostconv_assets.regression.nights.agenda import Agenda, Due
from lostconv_assets.regression.nights.history import Check, History
from lostconv_assets.regression.nights.model_lists import watched_models
from lostconv_assets.regression.nights.records import begun, ended, opened
from lostconv_assets.regression.nights.webhook import announce, announce_failure
from lostconv_assets.regression.sample import Sample, judged_plan
from lostconv_assets.regression.sides import JUDGED_SETTING
from lostconv_assets.regression.upgrade import current_baseline
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.notices import retirement_notices
from lostconv_assets.runner.play_jobs import find_pending
from lostconv_assets.runner.roles import choose_assistant, choose_helpers
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.runner.watcher import Watcher

Evaluate = Callable[[ModelRun], None]
"""Materializes a model run's assets, up to its scores."""


class Night:
    def __init__(
        self,
        home: Home,
        config: Config,
        watcher: Watcher,
        day: date | None = None,
        budget: float | None = None,
    ) -> None:
        if not (config.nightly.moving or config.watch):
            raise InputError(
                f"There is nothing to do at night. In {config.path or 'lostconv.toml'}, name models as "
                "`moving` under [nightly], or add a [watch.<name>] table."
            )
        self.config, self.watcher, self.home = config, watcher, home
        self.date = day or datetime.now(ZoneInfo(config.nightly.timezone)).date()
        self._budget_usd = config.nightly.budget if budget is None else budget
        self.checks: list[Check] = []
        """All of this date's, once it has run, including those of an earlier launch."""
        self.n_calls = 0
        self.webhook_failure: str | None = None
        self._has_failed = False

    @cached_property
    def launch(self) -> Launch:
        settings = self.config.nightly
        asked = RunOptions(
            experiment=settings.experiment,
            settings=[JUDGED_SETTING],
            runs=settings.max_runs,
            budget=self._budget_usd,
            retry_unreadable=True,  # or an unfinished sample could never end, and would hold up the rest
        )
        options = self.config.complete(asked).over(RunOptions(instructions=["released"]))
        spec = RunSpec(options=options, config=self.config, home=self.home, ledger=_ledger(self.date))
        launch = Launch(spec, self.watcher)
        if launch.obstacle:
            raise InputError(launch.obstacle)
        return launch

    def find_due(self, history: History) -> tuple[list[Due], dict[str, str | None]]:
        """The samples in order, and why each watch's list could not be read, if it could not."""
        listed: list[str] = []
        failures: dict[str, str | None] = dict.fromkeys(self.config.watch)
        for name in self.config.watch:
            try:
                listed += watched_models(self.config, name, self.watcher)
            except LostconvError as error:
                failures[name] = str(error)
        return Agenda(self.config, self.date, history.checks).samples(listed, self._is_evaluated), failures

    def warn_of_retirements(self, agenda: list[Due]) -> None:
        """For the moving models too, whether or not they are due."""
        for name in dict.fromkeys([*self.config.nightly.moving, *(due.model for due in agenda)]):
            with suppress(LostconvError):  # its check will report that
                assistant = choose_assistant(self.launch, name)
                speakers = [assistant, *choose_helpers(self.launch, assistant)]
                for notice in retirement_notices((each.role, each.model) for each in speakers):
                    self.launch.warn_once(notice)

    def run(self, evaluate: Evaluate) -> None:
        with self.reporting_failure(), FileLock(self.home.locks / "nightly.lock"):
            history = History(self.home)
            try:
                self._work(history, evaluate)
            finally:
                self.checks = history.of_night(self.date)
                self.webhook_failure = announce(history, self.config.nightly.webhook_env)
                if self.webhook_failure:
                    self.watcher.warn(self.webhook_failure)
                history.export()

    @contextmanager
    def reporting_failure(self) -> Iterator[None]:
        """The webhook hears, once, of a fault that is no one model's and so is in no record."""
        try:
            yield
        except Exception as error:
            if not (self._has_failed or isinstance(error, Interrupted)):
                self._has_failed = True
                if failure := announce_failure(self.date, _reason(error), self.config.nightly.webhook_env):
                    self.watcher.warn(failure)
            raise

    def _work(self, history: History, evaluate: Evaluate) -> None:
        for check in history.checks:
            if check.is_running:  # its process was killed
                history.save(check := check.settled(self.home))
                budget = Budget(0.0, self.home.ledgers / _ledger(check.night))
                in_flight_usd = budget.reconcile(history.used_usd(check.night))
                history.save(check.but(doubtful_usd=check.doubtful_usd + in_flight_usd))
        agenda, failures = self.find_due(history)
        self.warn_of_retirements(agenda)
        for watch, failure in failures.items():
            check = opened(history, self.date, Due(f"{watch}:*", "list", None), self.config)
            if failure:
                history.save(check.but(reason=failure))
            else:
                history.forget(check)
        held_up: set[str] = set()
        for due in agenda:
            if Agenda(self.config, self.date, history.checks).is_past_the_cap(due):
                continue
            # A fresh snapshot waits for its model's unfinished one, so that they cannot pile up.
            if due.model not in held_up and self._check(history, due, evaluate).is_open:
                held_up.add(due.model)

    def _check(self, history: History, due: Due, evaluate: Evaluate) -> Check:
        check, sample = opened(history, self.date, due, self.config), None
        try:
            sample = self._prepare(history, due)
            with closing(sample.run) as run:
                history.save(check := begun(check, sample, history))
                sample.check_baseline()
                run.check_models()
                evaluate(run)
                if isinstance(run.pool.stopped, Interrupted):
                    raise run.pool.stopped
        except (Interrupted, KeyboardInterrupt):
            check = check.but(reason="Stopped by hand.")
            raise
        except Exception as error:  # the other models, and the morning's report, must not be lost with it
            check = check.but(reason=_reason(error))
        finally:
            self.n_calls += sample.run.spending.n_calls if sample else 0
            history.save(check := ended(check, sample).settled(self.home))
        return check

    def sample_for(self, due: Due) -> Sample:
        """Against the baseline as it was pinned. Nothing is stored or spent yet."""
        launch = self.launch.with_snapshot(due.snapshot)
        baseline = find_baseline(self.home, due.model, self.config.watch_of(due.model))
        if baseline is None:
            raise InputError(
                "No baseline is pinned. Evaluate a model with `lostconv run`, then pin it with "
                "`lostconv baseline MODEL`."
            )
        return Sample(launch, due.model, baseline, self.config.nightly)

    def _prepare(self, history: History, due: Due) -> Sample:
        # Its records may know of more than its ledger, if that was deleted or an older lostconv kept none.
        self.launch.budget.reconcile(history.used_usd(self.date))
        sample = self.sample_for(due)
        pinned = sample.baseline
        sample.baseline = current_baseline(self.home, pinned, self.watcher, sample.plan.gradings)
        sample.baseline_note = describe_regrade(pinned, sample.baseline)
        return sample

    def _is_evaluated(self, name: str) -> bool:
        """Whether it is a moving model under another name, or `lostconv run` has played it throughout."""
        if self._address(name) in map(self._address, self.config.nightly.moving):
            return True
        try:
            plan = judged_plan(self.launch, name)
        except LostconvError:  # its check will report that
            return False
        return bool(plan.conditions) and not any(find_pending(plan, each, 1)[0] for each in plan.conditions)

    def _address(self, name: str) -> tuple[object, str | None]:
        model = self.config.model(name)
        try:
            return split_id(model), model.api_base
        except InputError:  # its check will report that
            return model.id, model.api_base


def _ledger(night: date) -> str:
    return f"night-{night}"


def _reason(error: Exception) -> str:
    if isinstance(error, LostconvError):
        return " ".join(str(error).split())
    return f"The run failed ({type(error).__name__}: {scrub(str(error))})."
