"""`lostconv worker`: becomes a Celery worker for `lostconv run --workers`."""

import os
import tempfile
import uuid

from lostconv_assets.defs.workers.broker import broker_url


def worker() -> int:
    broker_url()
    from lostconv_assets.defs.workers.worker import make_worker_app

    # A launch with no lostconv.toml must not meet one that happens to lie here.
    with tempfile.TemporaryDirectory() as empty:
        os.chdir(empty)
        # A new name at each start, or a restarted worker would answer for the one that was lost.
        name = f"{uuid.uuid4().hex[:8]}@%h"
        make_worker_app().worker_main(["worker", "--hostname", name, "--without-gossip", "--without-mingle"])
    return 0
