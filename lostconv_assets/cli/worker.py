"""`lostconv worker`: becomes a Celery worker for `lostconv run --workers` and the UI's launches."""

import uuid

from lostconv_assets.defs.workers.broker import broker_url


def worker() -> int:
    broker_url()
    from lostconv_assets.defs.workers.worker import make_worker_app

    # A name of its own, since one machine may have several.
    name = f"{uuid.uuid4().hex[:8]}@%h"
    make_worker_app().worker_main(["worker", "--hostname", name, "--without-gossip", "--without-mingle"])
    return 0
