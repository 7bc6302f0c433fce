"""Which samples are due in a night, and in what order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice

from lostconv_assets.config.file import Config
from lostconv_assets.regression.nights.history import Check, Kind
from lostconv_assets.regression.sides import SAMPLE_PREFIX


@dataclass(frozen=True)
class Due:
    model: str
    kind: Kind
    snapshot: str | None
    is_unfinished: bool = False


@dataclass(frozen=True)
class Agenda:
    config: Config
    night: date
    past: Sequence[Check]
    """Oldest first."""

    def samples(self, listed: Sequence[str], is_evaluated: Callable[[str], bool]) -> list[Due]:
        """Unfinished work, oldest first; then moving models; then new ones, up to the cap."""
        moving = list(dict.fromkeys(self.config.nightly.moving))
        latest = {check.model: check for check in self.past}
        unfinished = [
            self._continued(check, "moving" if name in moving else "new")
            for name, check in latest.items()
            if check.is_open and (name in moving or (name in listed and check.has_begun))
        ]
        unfinished.sort(key=lambda due: due.snapshot or "")
        taken = {(check.model, check.snapshot) for check in self.past}
        taken |= {(due.model, due.snapshot) for due in unfinished}
        fresh = [due for name in moving if (name, (due := self._fresh(name, "moving")).snapshot) not in taken]

        first_nights = {check.model: check.night for check in reversed(self.past) if check.kind == "new"}
        room = self.config.nightly.max_new_models - list(first_nights.values()).count(self.night)
        unseen = (name for name in listed if name not in latest and name not in moving)
        new = islice((name for name in unseen if not is_evaluated(name)), max(room, 0))
        again = [
            name
            for name in listed
            if name not in moving and (check := latest.get(name)) and self._starts_again(check)
        ]
        return [*unfinished, *fresh, *(self._fresh(name, "new") for name in (*again, *new))]

    def is_past_the_cap(self, due: Due) -> bool:
        """Models that could not begin on earlier nights wait their turn, and do not all start at once."""
        n_begun = sum(
            check.kind == "new"
            and check.has_begun
            and check.snapshot == self._fresh(check.model, "new").snapshot
            for check in self.past
        )
        return due.kind == "new" and not due.is_unfinished and n_begun >= self.config.nightly.max_new_models

    def _starts_again(self, check: Check) -> bool:
        return check.night < self.night if check.is_spoilt else check.is_open and not check.has_begun

    def _continued(self, check: Check, kind: Kind) -> Due:
        # A sample with nothing in it yet takes the date on which it is really drawn.
        snapshot = check.snapshot if check.has_begun else self._fresh(check.model, kind).snapshot
        return Due(check.model, kind, snapshot, is_unfinished=True)

    def _fresh(self, name: str, kind: Kind) -> Due:
        # A configured snapshot is what tells apart two endpoints that serve one id.
        own = self.config.model(name).snapshot
        return Due(name, kind, f"{SAMPLE_PREFIX}{self.night}" + (f"-{own}" if own else ""))
