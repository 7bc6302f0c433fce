"""`lostconv ui` in a real browser."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from lostconv_assets.defs.instance import open_instance
from tests.support.provider import Provider
from tests.support.sums import adds_up, configure, rows, run_arguments, write_sums

PATIENCE_SECONDS = 240


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, Path("ui.log").read_text()
        time.sleep(0.5)
    return found


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def served_ui():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "lostconv_assets", "ui", "--port", str(port)]
    with Path("ui.log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
    try:
        wait_for(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}"
    finally:
        server.send_signal(signal.SIGINT)
        try:
            server.wait(60)
        except subprocess.TimeoutExpired:
            os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("no Chromium on PATH")
    expect.set_options(timeout=PATIENCE_SECONDS * 1000 / 4)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1900, "height": 1200})
        page.set_default_timeout(PATIENCE_SECONDS * 1000 / 4)
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        yield page
        browser.close()


def materialize(page, url, instance, model):
    """Launch the job as a user would, typing no config."""
    earlier = {run.run_id for run in instance.get_runs()}
    page.goto(f"{url}/locations/lostconv/jobs/evaluate_model")
    page.get_by_role("button", name=re.compile("Materialize all")).click()
    page.get_by_text("Select a partition or create one").click()
    page.get_by_placeholder("Filter partitions").fill(model)
    page.get_by_text("Select all (1)").click()
    page.get_by_text("Launch runs to materialize").click()
    page.get_by_role("button", name="Launch 1 run").click()
    (run_id,) = wait_for(lambda: {run.run_id for run in instance.get_runs()} - earlier)
    page.goto("about:blank")  # an open page keeps polling and drawing, which slows the run
    return run_id


@pytest.mark.slow
def test_the_ui_shows_the_lineage_and_materializes_and_cancels_a_model(page, home):
    with Provider(adds_up) as provider:
        configure(tested=provider, newcomer=provider)
        write_sums()
        subprocess.run([sys.executable, "-m", "lostconv_assets", *run_arguments()], check=True)

        with served_ui() as url, open_instance(home) as instance:
            (cli_run,) = instance.get_runs()
            page.goto(f"{url}/runs")
            expect(page.get_by_text(cli_run.run_id[:8]).first).to_be_visible()

            page.goto(f"{url}/assets/validated_shards?view=checks")
            expect(page.get_by_text("each_task_has_a_valid_row").first).to_be_visible()

            page.goto(f"{url}/assets/extracted_answers?view=lineage&lineageScope=neighbors")
            for neighbour in ("transcripts", "scores"):
                expect(page.get_by_text(neighbour, exact=True).first).to_be_visible()

            provider.latency = 2
            cancelled = materialize(page, url, instance, "newcomer")
            wait_for(lambda: len(provider.requests) > 20)
            instance.run_launcher.terminate(cancelled)
            wait_for(lambda: instance.get_run_by_id(cancelled).is_finished)
            assert instance.get_run_by_id(cancelled).status.name == "CANCELED"
            assert rows("select count(*) > 0 from conversations where end_reason = 'interrupted'") == [
                (True,)
            ]

            provider.latency = 0
            finished = materialize(page, url, instance, "newcomer")
            wait_for(lambda: instance.get_run_by_id(finished).is_finished)
            assert instance.get_run_by_id(finished).is_success

    assert rows("select distinct instruction_set, status from conversations where model = 'newcomer'") == [
        ("starter", "completed")
    ]
    assert rows("select count(*) from llm_calls") == [(len(provider.requests),)]
