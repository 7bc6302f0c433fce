"""Takes candidates through the validation and the conversations of an ordinary launch."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from lostconv_assets.conversation.settings.built_in import SETTINGS
from lostconv_assets.errors import Interrupted
from lostconv_assets.instructions.marks import is_ordered
from lostconv_assets.instructions.sets import InstructionSet
from lostconv_assets.runner.caller import Spending
from lostconv_assets.runner.estimate import Estimate, estimate
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.model_run import ModelRun
from lostconv_assets.runner.plan import Selected
from lostconv_assets.runner.planner import check_grading
from lostconv_assets.sharding.candidates import Candidate
from lostconv_assets.sharding.options import ShardOptions, for_verifier
from lostconv_assets.sharding.stored import Verification
from lostconv_assets.sharding.verification import GATE_SETTINGS, ORDERED_GATE_SETTINGS, read_verifications

SET_STEM = "verification"


class Verifier:
    def __init__(self, launch: Launch, asked: ShardOptions, spending: Spending) -> None:
        self._parent, self._model, self._spending = launch, asked.verify, spending
        self._options = for_verifier(launch.options, asked)
        if asked.verify:
            self._options = launch.config.unbatched(self._options, asked.verify)
        self._fresh: dict[str, Verification] = {}
        self.running: ModelRun | None = None
        self.interruption: Interrupted | None = None

    def check_model(self, candidates: Sequence[Candidate]) -> None:
        """Before sharding is paid for, so that a misspelt name or a missing judge costs nothing."""
        if self._model:
            run = ModelRun(self._launch([], GATE_SETTINGS), self._model)
            run.check(run.assistant)
            for task in dict.fromkeys(each.instruction.task for each in candidates):
                chosen = [Selected(e.instruction, []) for e in candidates if e.instruction.task == task]
                check_grading(run.plan.gradings[task], chosen)

    def validated(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        results = list(candidates)
        if kept := [at for at, each in enumerate(candidates) if each.is_kept]:
            [(_, validation)] = self._launch([candidates[at] for at in kept], GATE_SETTINGS).validations
            for at, row in zip(kept, validation.rows, strict=True):
                if not row.is_valid:
                    results[at] = results[at].judged("rejected", "invalid", "; ".join(row.problems.values()))
        return results

    def estimates(self, candidates: Sequence[Candidate]) -> dict[str, Estimate]:
        return {
            f"verifying {', '.join(run.launch.selection)} by {self._model}": estimate(run.plan, run.pool)
            for run in self._runs(candidates)
        }

    def verify(self, candidates: Sequence[Candidate]) -> None:
        if self.running and self.running.pool.stopped:  # in an earlier batch
            return
        for run in self._runs(candidates):
            self.running = run
            if self.interruption:
                return
            with closing(run):
                run.simulate()
                run.extract()
                outcome = run.score()
            for warning in filter(None, [outcome.cut_off_warning, outcome.shortfall]):
                self._parent.watcher.warn(warning)
            for key, verification in read_verifications(run.plan):
                self._fresh[key] = verification
                # A fault does not undo an earlier verdict.
                if verification.verdict != "undecided" or not Verification.load(self._parent.home, key):
                    verification.save(self._parent.home, key)
            if run.pool.stopped:
                return

    def judged(self, candidate: Candidate) -> Candidate:
        """With this launch's verdict or, if it verifies nothing, with the last one reached."""
        if not candidate.is_kept:
            return candidate
        key = candidate.instruction.instruction_hash
        found = self._fresh.get(key) if self._model else Verification.load(self._parent.home, key)
        if self._model and not found:
            return candidate.judged("undecided", "scores_missing")
        if not found or (found.verdict == "undecided" and not self._model):
            return candidate.noting(verification=None)
        noted = candidate.noting(verification=found.model_dump(include={"model", "runs", "means"}))
        return noted.judged(found.verdict, found.reason, found.detail)

    def _runs(self, candidates: Sequence[Candidate]) -> Iterator[ModelRun]:
        groups: dict[tuple[str, ...], list[Candidate]] = {}
        for each in candidates:
            if each.is_kept and (task := self._parent.tasks.get(each.instruction.task)):
                gate = ORDERED_GATE_SETTINGS if is_ordered(each.instruction) else GATE_SETTINGS
                settings = tuple(name for name in gate if SETTINGS[name].suits(task))
                groups.setdefault(settings, []).append(each)
        for settings, group in groups.items():
            run = ModelRun(self._launch(group, settings), str(self._model))
            run.spending = self._spending
            yield run

    def _launch(self, candidates: Sequence[Candidate], settings: Sequence[str]) -> Launch:
        options = self._options.model_copy(update={"settings": list(settings), "instructions": [SET_STEM]})
        launch = Launch(self._parent.spec.model_copy(update={"options": options}), self._parent.watcher)
        instructions = tuple(each.instruction for each in candidates)
        places = tuple(each.instruction_id for each in instructions)
        launch.sets = [InstructionSet("custom", SET_STEM, instructions, places, {})]
        return launch
