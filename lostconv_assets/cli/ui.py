"""`lostconv ui`: becomes Dagster's web server and daemon."""

import os
import signal
import socket
import subprocess
import sys

from lostconv_assets.cli.terminal import err
from lostconv_assets.config.file import load_config
from lostconv_assets.defs.instance import check_run_launcher, dagster_home, open_instance
from lostconv_assets.defs.pages import LOOPBACK
from lostconv_assets.defs.partitions import configured_models, register
from lostconv_assets.defs.schedules import check_cron
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home, bundled


def ui(port: int) -> int:
    home, config = Home.from_environment(), load_config()
    check_cron(config)
    try:
        socket.create_server((LOOPBACK, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} cannot be used ({error}). Choose another with --port.") from None
    with open_instance(home) as instance:
        register(instance, configured_models(config))
        check_run_launcher(instance)

    environment = os.environ | {"DAGSTER_HOME": str(dagster_home(home)), "LOSTCONV_HOME": str(home.root)}
    if config.path:
        environment["LOSTCONV_CONFIG"] = str(config.path)
    # It ends when its input closes, which is when Dagster ends.
    listening, held = os.pipe()
    subprocess.Popen(
        [sys.executable, "-m", "lostconv_assets.defs.pages"],
        stdin=listening,
        env=environment,
        start_new_session=True,
    )
    os.set_inheritable(held, True)
    err.print(f"The UI is starting at http://{LOOPBACK}:{port}. Ctrl-C stops it.")
    workspace = ["--workspace", str(bundled("workspace.yaml"))]
    address = ["--host", LOOPBACK, "--port", str(port)]
    # A shell's background job ignores SIGINT, and Dagster would then ignore SIGTERM as well.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [sys.executable, "-m", "dagster", "dev", *workspace, *address], environment)
