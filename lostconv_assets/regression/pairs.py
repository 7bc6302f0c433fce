"""Compares the two evaluations that a user names."""

from dataclasses import asdict, dataclass, replace
from itertools import product

from duckdb import DuckDBPyConnection

from lostconv_assets.config.file import Config
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home
from lostconv_assets.records import FULL_MARKS
from lostconv_assets.regression.baseline import describe_regrade, find_baseline, regraded
from lostconv_assets.regression.comparison import Comparison, compare_sides, objections
from lostconv_assets.regression.lookup import all_empty_warning, find_sides, list_choices
from lostconv_assets.regression.sides import Side
from lostconv_assets.regression.upgrade import bring_up_to_date
from lostconv_assets.runner.watcher import Watcher
from lostconv_assets.store.connections import open_warehouse

PINNED = "baseline"
IN_JSON = {"evaluation_id", "model", "snapshot", "remedy", "instruction_set", "served_model"}


@dataclass(frozen=True)
class Pairing:
    a: str
    b: str
    instructions: str | None
    tasks: list[str]
    common: bool
    margin: float | None


def compare_named(
    pairing: Pairing, home: Home, config: Config, watcher: Watcher
) -> tuple[Side, Side, Comparison]:
    margin = config.nightly.margin if pairing.margin is None else pairing.margin
    if not 0 < margin <= FULL_MARKS:
        raise InputError("--margin must be above 0 and at most 100.")
    bring_up_to_date(home, watcher)
    with open_warehouse(home) as warehouse:
        before, after, notes = _choose(warehouse, pairing, home, config)
        for warning in filter(None, (all_empty_warning(warehouse, side) for side in (before, after))):
            watcher.warn(warning)
    comparison = compare_sides(before, after, pairing.tasks, margin)
    return before, after, replace(comparison, notes=comparison.notes + notes)


def _choose(
    warehouse: DuckDBPyConnection, pairing: Pairing, home: Home, config: Config
) -> tuple[Side, Side, list[str]]:
    """Where a name can mean several evaluations, it is enough that just one pair can be compared."""
    a, b, note = pairing.a, pairing.b, None
    afters = find_sides(warehouse, b, pairing.instructions)
    model = afters[0].model
    if a == PINNED and a not in config.models:
        if not (pinned := find_baseline(home, model, config.watch_of(model))):
            raise InputError("No baseline is pinned. `lostconv baseline MODEL` pins one.")
        current = regraded(warehouse, pinned)
        befores, note = [current.side], describe_regrade(pinned, current)
    else:
        befores = find_sides(warehouse, a, pairing.instructions)
    pairs = [(pair, objections(*pair, pairing.tasks, pairing.common)) for pair in product(befores, afters)]
    fair = [pair for pair, against in pairs if not against]
    if len(fair) == 1:
        return *fair[0], [note] if note else []
    if fair:
        sides = [side for pair in fair for side in pair]
        raise InputError(f"These names can mean several evaluations. {list_choices(warehouse, sides)}")
    nearest, fewest = min(pairs, key=lambda each: len(each[1]))
    lines = [f"{a} and {b} cannot be compared.", *fewest]
    if len(pairs) > 1:
        ids = " against ".join(side.evaluation_id for side in nearest)
        choices = list_choices(warehouse, [*befores, *afters] if a != PINNED else afters)
        lines.append(f"That is {ids}, but these names can mean several evaluations. {choices}")
    raise InputError("\n".join(lines))


def as_json(a: Side, b: Side, comparison: Comparison) -> dict[str, object]:
    sides = {
        name: side.model_dump(include=IN_JSON) | {"is_sample": side.is_sample}
        for name, side in (("a", a), ("b", b))
    }
    content = asdict(comparison)
    for figure in content["figures"]:
        figure |= figure.pop("difference")
    return sides | content
