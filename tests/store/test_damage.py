"""A damaged file is named with its cure, and recorded spend never shrinks in silence."""

import shutil
from contextlib import closing
from datetime import timedelta

import duckdb
import polars as pl
import pytest

from lostconv_assets.errors import LostconvError
from lostconv_assets.records import Reply
from lostconv_assets.store import tables
from lostconv_assets.store.journal import Journal, PaidCall
from lostconv_assets.store.spend import store_all_calls
from lostconv_assets.store.warehouse import publish
from tests.support.provider import Provider
from tests.support.stored_results import NOON, read, store_results
from tests.support.sums import adds_up, configure, rows, run_arguments, write_sums


def call(number, day=0):
    return PaidCall(
        call_id=f"call-{number}",
        conversation_id="any",
        turn=1,
        role="assistant",
        model="m",
        called_at=NOON + timedelta(days=day),
        reply=Reply(text="say", cost_usd=1),
    )


def pay(path, *calls):
    with closing(Journal(path)) as journal:
        for each in calls:
            journal.append(each)


def spend(home):
    calls = pl.read_parquet(tables.LLM_CALLS.files(home))
    assert calls["call_id"].is_unique().all()
    return calls["cost_usd"].sum()


@pytest.fixture(params=["math/chunk-1.jsonl", "sharding.jsonl"])
def journal(home, request):
    path = home.journal / "m" / request.param
    pay(path, *map(call, range(4)))
    assert store_all_calls(home) == []
    return path


@pytest.mark.parametrize(("kept_share", "n_lost"), [(0.6, 2), (0, 4), (None, 4)])
def test_a_journal_that_lost_replies_is_named_and_its_spend_stays(home, journal, kept_share, n_lost):
    whole = journal.read_bytes()
    if kept_share is None:
        journal.unlink()
    else:
        journal.write_bytes(whole[: int(len(whole) * kept_share)])

    [warning] = store_all_calls(home)
    assert warning.startswith(str(journal))
    assert f"lost {n_lost} of its paid replies, which cost ${n_lost}.00" in warning
    assert spend(home) == 4

    shutil.rmtree(home.parquet)
    assert (store_all_calls(home), spend(home)) == ([], 4)

    journal.write_bytes(whole)
    assert (store_all_calls(home), spend(home)) == ([], 4)
    assert not list(home.journal.rglob("*.parquet"))


def test_a_lost_reply_that_is_paid_for_again_counts_twice(home, journal):
    journal.unlink()
    pay(journal, *(call(number, day=1) for number in range(4)))
    assert (len(store_all_calls(home)), spend(home)) == (1, 8)
    pay(journal, call(4))
    assert (store_all_calls(home), spend(home)) == ([], 9)


def test_a_journal_is_left_to_the_run_that_is_writing_it(home, journal):
    with closing(Journal(journal)) as live:
        live.append(call(4))
        assert (store_all_calls(home), spend(home)) == ([], 4)
    assert (store_all_calls(home), spend(home)) == ([], 5)


def test_no_damaged_byte_of_a_page_is_read_as_data(home):
    store_results(home, {"a": [100]})
    [path] = tables.SCORES.files(home)
    whole = path.read_bytes()
    for at in range(4, len(whole) - 8 - int.from_bytes(whole[-8:-4], "little"), 29):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        with pytest.raises(LostconvError, match=f"{path.name} is damaged .* Delete it"):
            tables.SCORES.read(path)


def test_a_damaged_page_with_no_checksum_is_named_by_a_read_and_by_a_publish(home):
    store_results(home, {"a": [100]})
    [path] = tables.CONDITIONS.files(home)
    pl.read_parquet(path).write_parquet(path)
    path.write_bytes(b"PAR1" + b"\xff" * 60 + path.read_bytes()[64:])
    for use in (lambda: tables.CONDITIONS.read(path), lambda: publish(home)):
        with pytest.raises(LostconvError, match=f"^{path} is damaged .* Delete it"):
            use()


@pytest.mark.slow
def test_a_damaged_note_of_the_served_version_is_named_before_any_call(lostconv, home):
    with Provider(adds_up) as provider:
        configure(tested=provider)
        write_sums(1)
        lostconv(*run_arguments("--setting", "full"))
        [path] = home.journal.glob("*/served-*.json")
        for content in (b"", b"[1]", b"\xff"):
            path.write_bytes(content)
            result = lostconv(*run_arguments())
            assert (result.code, len(provider.requests)) == (1, 1)
            assert f"{path} is damaged" in result.err


@pytest.mark.slow
@pytest.mark.warehouse_file
def test_a_run_after_parquet_was_deleted_says_what_is_still_missing(lostconv, home):
    with Provider(adds_up) as provider:
        configure(tested=provider)
        write_sums()
        lostconv(*run_arguments())
        shutil.rmtree(home.parquet)

        assert "missing from the results: 3 of tested" in " ".join(
            lostconv(*run_arguments("--limit", 1)).err.split()
        )
        assert rows("select count(*) from llm_calls") == [(10,)]
        assert "missing" not in lostconv(*run_arguments()).err
        assert len(provider.requests) == 10


@pytest.mark.slow
def test_spend_that_only_the_warehouse_knew_of_is_not_dropped_in_silence(home):
    pay(home.journal / "m" / "sharding.jsonl", call(1))
    publish(home)
    shutil.rmtree(home.journal)
    shutil.rmtree(home.parquet)
    assert "has shrunk from $1.0000 to $0.0000" in publish(home).warnings[0]


@pytest.mark.slow
@pytest.mark.warehouse_file
def test_a_damaged_block_of_the_warehouse_is_named(lostconv, home):
    publish(home)
    with duckdb.connect(home.warehouse) as connection:
        connection.execute("create table mine as select hash(range) as n from range(300000)")
    with duckdb.connect(home.warehouse) as connection:
        [(block,)] = connection.sql(
            "select median(block_id)::int from pragma_storage_info('mine') where block_id > 0"
        ).fetchall()
    with home.warehouse.open("rb+") as file:
        file.seek(block * 2**18 + 20_000)
        file.write(b"damage")
    assert read(home, "select count(*) from metrics") == [(0,)]
    assert (
        f"{home.warehouse} is damaged. Move it away" in lostconv("query", "select max(n % 7) from mine").err
    )
