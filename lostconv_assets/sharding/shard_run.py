"""One launch of `lostconv shard`: generate, validate, verify, and write what is kept."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

from lostconv_assets.errors import InputError, Interrupted
from lostconv_assets.home import expand_home, folder_name, replacing
from lostconv_assets.records import FORMAT_VERSION
from lostconv_assets.runner.caller import Spending
from lostconv_assets.runner.estimate import Estimate
from lostconv_assets.runner.launch import Launch
from lostconv_assets.runner.specification import RunSpec
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.sharding.batches import Batch, Batches
from lostconv_assets.sharding.candidates import KEPT, Candidate
from lostconv_assets.sharding.estimates import summed
from lostconv_assets.sharding.inputs import from_set, from_source, holds_chats
from lostconv_assets.sharding.options import MIN_SHARDS, ShardOptions, without_experiments
from lostconv_assets.sharding.review import Sheet, reviewed
from lostconv_assets.sharding.sharder import Sharder
from lostconv_assets.sharding.sheet_rows import row_for
from lostconv_assets.sharding.stored import Review, sharding_folder
from lostconv_assets.sharding.verifier import Verifier
from lostconv_assets.store.warehouse import publish

MOST_CHATS_REVIEWED = 5_000
"""A sheet is held in memory whole."""


class ShardRun:
    def __init__(self, asked: ShardOptions, spec: RunSpec, watcher: Watcher) -> None:
        asked.check()
        launch = Launch(spec.model_copy(update={"config": without_experiments(spec.config)}), watcher)
        self.launch, self.asked, self.spending = launch, asked, Spending()
        self._sheet = Sheet(expand_home(asked.review)) if asked.review else None
        self._verifier = Verifier(launch, asked, self.spending)
        self._sharder = Sharder(launch, asked.model, asked.min_shards or MIN_SHARDS) if asked.model else None
        if self._sharder:
            self._sharder.spending = self.spending
        # Here, since every launch imports this module, and reading chats needs numpy and phonenumbers.
        from lostconv_assets.sharding.chats.source import ChatSource

        self.chats = ChatSource(asked, launch) if holds_chats(asked, launch) else None
        self.candidates = Batches()
        self.counts = Counter[tuple[str, str]]()
        """By verdict and reason."""
        name = str(expand_home(asked.out).resolve()) if asked.out else str(asked.instructions)
        self.report_path = sharding_folder(launch.home) / "reports" / f"{folder_name(name)}.jsonl"

    def estimates(self) -> dict[str, Estimate]:
        """What is still to spend. It calls nothing."""
        return summed(named for batch in self._loaded.each() for named in self._estimates(batch))

    def generate(self) -> None:
        loaded = self._loaded
        for key, review in self._changes.items():
            review.save(self.launch.home, key)
        with closing(self._sharder) if self._sharder else nullcontext():
            self._keep(loaded.changed(self._generated))
        if not self.asked.verify:
            self._finish()

    def verify(self) -> None:
        if not self.candidates:
            self.generate()
        if not (self._sharder and self._sharder.pool.stopped):
            for batch in self.candidates.each():
                self._verifier.verify(batch)
        self._finish()

    def interrupt(self, interruption: Interrupted) -> None:
        """From another thread: no further call is made, and those in flight are saved."""
        self._verifier.interruption = interruption
        for access in filter(None, [self._sharder, self._verifier.running]):
            access.interrupt(interruption)

    @property
    def is_interrupted(self) -> bool:
        used = filter(None, [self._sharder, self._verifier.running])
        return any(isinstance(access.pool.stopped, Interrupted) for access in used)

    @property
    def n_kept(self) -> int:
        return sum(count for (verdict, _), count in self.counts.items() if verdict in KEPT)

    @property
    def counts_as_read(self) -> Counter[tuple[str, str]]:
        """As `counts`, before any model, review or check."""
        return Counter((each.verdict, each.reason) for each in self._loaded)

    @property
    def shortfall(self) -> str | None:
        if not any(verdict == "undecided" for verdict, _ in self.counts):
            return None
        undecided = Counter(each.detail for each in self.candidates if each.verdict == "undecided")
        causes = [cause for cause, _ in undecided.most_common(3) if cause]
        return "\n".join([f"{undecided.total():,} are undecided. Run again to go on with them.", *causes])

    @cached_property
    def _loaded(self) -> Batches:
        asked, launch = self.asked, self.launch
        if not self.chats:
            asked.check_for_others()
            if asked.source:
                return Batches([from_source(asked.source, asked.for_file(launch.spec.options.tasks), launch)])
            return Batches([from_set(str(asked.instructions), launch)])
        chats = self.chats.read()
        if self._sheet and sum(not each.is_left_out for each in chats) > MOST_CHATS_REVIEWED:
            raise InputError(f"A review sheet takes up to {MOST_CHATS_REVIEWED:,} chats. Add --sample N.")
        return chats

    def _estimates(self, batch: Batch) -> Iterator[tuple[str, Estimate]]:
        if (unsharded := self._unsharded(batch)) and self._sharder:
            replayed, estimate = self._sharder.replay(unsharded)
            yield f"sharding by {self.asked.model}", estimate
            batch = _with(batch, replayed)
        if self.asked.verify:
            yield from self._verifier.estimates([e.stand_in() for e in self._reviewed(batch)]).items()

    def _generated(self, batch: Batch) -> Batch:
        if (unsharded := self._unsharded(batch)) and self._sharder:
            expected = [e.stand_in() for e in self._reviewed(batch) if e.verdict != "rejected"]
            self._verifier.check_model(expected)
            batch = _with(batch, self._sharder.shard(unsharded))
        return self._verifier.validated(self._reviewed(batch))

    def _keep(self, candidates: Batches) -> None:
        self.candidates = candidates
        self.counts = Counter((each.verdict, each.reason) for each in candidates)

    @cached_property
    def _changes(self) -> dict[str, Review]:
        changes = self._sheet.changes() if self._sheet else {}
        for key, review in changes.items():
            earlier = Review.load(self.launch.home, key)
            if (
                earlier
                and earlier.is_edited
                and (earlier.shards, earlier.chat) == (review.shards, review.chat)
            ):
                changes[key] = review.model_copy(update={"is_edited": True})
        return changes

    def _review_of(self, candidate: Candidate) -> Review | None:
        if candidate.is_left_out:
            return None
        review = self._changes.get(candidate.key) or Review.load(self.launch.home, candidate.key)
        return review if review and (review.decision or review.is_edited) else None

    def _reviewed(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        settled = (
            reviewed(each, review) if (review := self._review_of(each)) else each for each in candidates
        )
        return [each.with_options() for each in settled]

    def _unsharded(self, batch: Batch) -> Batch:
        """Those that a person has settled are not paid for again, whatever the model."""
        unsharded = [e for e in batch if e.verdict == "undecided" and not self._review_of(e)]
        if unsharded and not self._sharder:
            raise InputError(f"{self.asked.source} is sharded by a model. Name one with --model.")
        return unsharded

    def _finish(self) -> None:
        self._keep(self.candidates.changed(lambda batch: list(map(self._verifier.judged, batch))))
        _write_lines(self.report_path, self._report())
        # A launch that decided nothing leaves an earlier file as it is.
        if self.asked.out and (self.n_kept or not self.shortfall):
            _write_lines(expand_home(self.asked.out), (e.record() for e in self.candidates if e.is_kept))
        if self._sheet:
            self._write_sheet(self._sheet)
        if not self.asked.out and any(map(self._review_of, self.candidates)):
            self.launch.watcher.warn(
                f"Reviews do not change {self.asked.instructions}. Add --out for a file that has them."
            )
        for warning in publish(self.launch.home, config=self.launch.config).warnings:
            self.launch.watcher.warn(warning)

    def _write_sheet(self, sheet: Sheet) -> None:
        rows = [
            row_for(
                each, review.decision if (review := self._review_of(each)) else "", self._is_editable(each)
            )
            for each in self.candidates
            if not each.is_left_out
        ]
        others = [
            row
            for row in sheet.rows_outside({row.key for row in rows})
            if row.change or row.notes or Review.load(self.launch.home, row.key)
        ]
        if not sheet.write(rows + others):
            self.launch.watcher.warn(
                f"{sheet.path} changed meanwhile, so it is left as it is. Run again to read it."
            )
        elif others:
            self.launch.watcher.warn(
                f"{len(others):,} reviewed rows match no instruction of this launch, as after a lower "
                f"--limit, another --read-only or a change to the input. "
                f"They stay, unapplied, in {sheet.path}."
            )

    def _is_editable(self, candidate: Candidate) -> bool:
        task = self.launch.tasks.get(candidate.instruction.task)
        return task is not None and not task.is_scripted

    def _report(self) -> Iterator[dict[str, Any]]:
        for each in self.candidates:
            yield {
                "format_version": FORMAT_VERSION,
                "task_id": each.instruction.instruction_id,
                "instruction_hash": each.instruction.instruction_hash,
                **each.record()["provenance"],
                "shards": [shard.text for shard in each.instruction.shards],
            }


def _with(batch: Batch, sharded: Sequence[Candidate]) -> Batch:
    by_key = {each.key: each for each in sharded}
    return [by_key.get(each.key, each) for each in batch]


def _write_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(record, ensure_ascii=False)}\n" for record in records)
