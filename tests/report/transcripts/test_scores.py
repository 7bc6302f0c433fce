"""A score and the list that it links to agree, or the list says why not."""

import pytest
from playwright.sync_api import expect

from tests.support.transcript_world import N_BASKETS

pytestmark = pytest.mark.slow


def result_of(reader, model, setting):
    reader.open_run(f"model = '{model}' and setting = '{setting}'")
    return reader.page.locator(".crumbs a").last.get_attribute("href").removeprefix("#result=")


def test_a_paired_score_lists_the_instructions_that_it_rests_on(reader, page):
    full, sharded = (result_of(reader, "patchy", setting) for setting in ("full", "sharded"))
    ((paired, n_paired, overall),) = reader.rows(
        "select full_performance, leaderboard.n_instructions, performance "
        "from leaderboard join metrics using (model) where model = 'patchy' and setting = 'full'"
    )
    assert (n_paired, paired > overall) == (N_BASKETS - 1, True)

    reader.open(f"result={full}&figure={paired}&n={n_paired}&paired={full},{sharded}")
    expect(page.locator(".facts dd")).to_have_text([f"{paired:.1f}", str(n_paired)])
    expect(page.locator("a.instruction")).to_have_count(n_paired)
    expect(page.locator(".agreement")).to_contain_text(f"Over all {N_BASKETS} it is {overall:.1f}.")
    page.get_by_role("link", name="List them all").click()
    expect(page.locator("a.instruction")).to_have_count(N_BASKETS)
    expect(page.locator(".facts dd").first).to_contain_text(f"{overall:.1f} 95% interval")
    expect(page.locator(".agreement")).to_have_count(0)

    reader.open(f"result={full}&figure={paired}&n={n_paired}&runs=1")
    expect(page.locator(".agreement")).to_contain_text(
        f"is {paired:.1f}. To compare like with like, it rests on only {n_paired} of these instructions, "
        f"and 1 run of each instruction. Listed here is every run of all {N_BASKETS} instructions, "
        f"which gives {overall:.1f}."
    )
    reader.open(f"result={full}&figure={overall:.3f}&n={N_BASKETS}&paired={full},{sharded}")
    expect(page.locator("a.instruction")).to_have_count(N_BASKETS)
    expect(page.locator(".agreement")).to_have_count(0)


def test_several_tasks_show_their_mean_and_few_instructions_no_interval(reader, page):
    sums, trips = result_of(reader, "patchy", "sharded"), result_of(reader, "desk", "sharded")
    reader.open(f"result={sums},{trips}")
    expect(page.locator(".agreement")).to_contain_text("2 tasks below, weighted equally, is 50.0")
    expect(page.locator(".result").last).to_contain_text("An interval needs at least")
    expect(page.locator(".result").last).not_to_contain_text("95%")
