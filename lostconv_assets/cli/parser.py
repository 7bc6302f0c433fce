"""The command line's grammar. It imports nothing heavy, so `--help` is quick."""

import argparse
from importlib.metadata import version
from typing import Any

from lostconv_assets.cli.blame_flags import add_blame_flags
from lostconv_assets.cli.calibrate_flags import add_calibrate_flags
from lostconv_assets.cli.export_flags import add_export_flags
from lostconv_assets.cli.nightly_flags import (
    add_baseline_flags,
    add_check_flags,
    add_compare_flags,
    add_nightly_flags,
)
from lostconv_assets.cli.run_flags import add_run_flags
from lostconv_assets.cli.shard_flags import add_shard_flags

Commands = Any  # argparse does not name the type of its subparsers

GROUPS = {
    "Prepare instructions": ("shard", "validate"),
    "Run": ("doctor", "run", "batches", "ui", "worker"),
    "Read results": ("list", "report", "show", "query", "blame", "calibrate"),
    "Find regressions": ("compare", "baseline", "check", "nightly"),
    "Manage results": ("forget", "merge", "import", "export"),
    "Score your own replies": ("score",),
}
LISTS = ("evaluations", "forgotten", "prompts", "tasks", "settings", "users", "remedies")
EPILOG = """`lostconv COMMAND --help` gives a command's flags.
State is kept in LOSTCONV_HOME (default ./lostconv_data).
Exit codes: 0 done, 1 incomplete or regressed, 2 bad usage or input."""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lostconv",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"lostconv {version('lostconv')}")
    commands = parser.add_subparsers(
        dest="command", required=True, metavar="COMMAND", prog="lostconv", help=argparse.SUPPRESS
    )
    _add_commands(commands)
    lines = ["Measure how badly a language model gets lost when a task arrives over several turns."]
    for job, names in GROUPS.items():
        lines += ["", f"{job}:", *(f"  {name:10}{commands.choices[name].description}" for name in names)]
    parser.description = "\n".join(lines)
    return parser


def _add_commands(commands: Commands) -> None:
    run = _command(commands, "run", "Run the experiment and print the results.")
    add_run_flags(run)
    run.add_argument("--dry-run", action="store_true", help="print what is still to spend, and call nothing")
    run.add_argument("--workers", type=int, metavar="N", help="share the models between N Celery workers")
    _command(commands, "worker", "Serve launches with --workers, through the Redis in LOSTCONV_BROKER.")

    batches = _command(commands, "batches", "List the batches that are with providers, or cancel them.")
    batches.add_argument(
        "action",
        nargs="?",
        choices=["list", "cancel", "abandon"],
        default="list",
        help="cancel saves the replies so far; abandon gives up on batches that the provider no longer has",
    )
    batches.add_argument(
        "names", nargs="*", metavar="NAME", help="a model under test, or a batch's id; default: all"
    )

    doctor = _command(commands, "doctor", "Check keys, parameters, prices, context, data and sandbox.")
    add_run_flags(doctor)
    doctor.add_argument("--no-calls", action="store_true", help="leave out the tiny trial call to each model")

    add_compare_flags(_command(commands, "compare", "Say whether B is worse than A in conversation."))
    add_baseline_flags(
        _command(commands, "baseline", "Pin the evaluation that nights or checks are held against.")
    )
    check = _command(commands, "check", "Hold a fresh sample against a baseline file, for CI.")
    add_check_flags(check)
    add_run_flags(check)
    add_nightly_flags(_command(commands, "nightly", "Sample new and moving models against the baseline."))

    ui = _command(commands, "ui", "Start the Dagster UI and daemon on this machine.")
    ui.add_argument("--port", type=int, default=3000, help="default: 3000")

    listing = _command(commands, "list", "Name the evaluations, or the prompts, tasks, settings and so on.")
    listing.add_argument("kind", nargs="?", choices=LISTS, default=LISTS[0], help="default: evaluations")
    listing.add_argument("--format", dest="output_format", choices=["table", "json"], default="table")

    query = _command(commands, "query", "Run SQL on the warehouse.")
    query.add_argument("sql", metavar="SQL")
    query.add_argument("--format", dest="output_format", choices=["table", "json", "csv"], default="table")

    show = _command(commands, "show", "Print one conversation with its shards, labels and scores.")
    show.add_argument(
        "conversation_id",
        metavar="ID",
        help="a conversation_id or its start; an evaluation's name lists its conversations",
    )

    add_blame_flags(
        _command(commands, "blame", "Find the reply, or other cause, that lost each conversation.")
    )

    add_calibrate_flags(
        _command(commands, "calibrate", "Hold a judge against a person's labels, or against another judge.")
    )

    report = _command(commands, "report", "Write charts, tables and transcripts that open in a browser.")
    report.add_argument("--out", dest="folder", metavar="FOLDER", help="default: report, in LOSTCONV_HOME")

    validate = _command(commands, "validate", "Check instruction files, and name each bad record.")
    validate.add_argument("paths", nargs="+", metavar="FILE", help="a file, a folder, starter or released")

    add_shard_flags(_command(commands, "shard", "Turn questions or chat logs into shards, and verify them."))

    score = _command(commands, "score", "Score replies by rule, with no model.")
    score.add_argument(
        "--instructions", required=True, metavar="SET", help="a file, a folder, starter or released"
    )
    score.add_argument("--replies", required=True, metavar="FILE", help="JSON Lines of {task_id, reply}")

    forget = _command(commands, "forget", "Take an evaluation out of the results. No reply is erased.")
    forget.add_argument("name", metavar="NAME", help="a name from `lostconv list`")
    forget.add_argument("--undo", action="store_true", help="bring back one from `lostconv list forgotten`")
    forget.add_argument("--even-if-pinned", action="store_true", help="forget it though it is a baseline")

    merge = _command(commands, "merge", "Bring in another home's results, to compare with your own.")
    merge.add_argument("other", metavar="HOME", help="the other LOSTCONV_HOME; it is only read")
    merge.add_argument(
        "--as", dest="owner", metavar="NAME", help="goes before names that clash; default: its folder's name"
    )

    logs = _command(commands, "import", "Add conversation logs in the authors' format to the warehouse.")
    logs.add_argument(
        "paths", nargs="+", metavar="PATH", help="a log file, plain or gzip, or a folder of them"
    )
    logs.add_argument(
        "--instructions",
        action="append",
        metavar="SET",
        help="where their instructions are; default: those stored, then released",
    )

    add_export_flags(_command(commands, "export", "Write conversations as logs, or as training data."))


def _command(commands: Commands, name: str, summary: str) -> argparse.ArgumentParser:
    # Abbreviations are off, since a later flag could change what one means.
    command: argparse.ArgumentParser = commands.add_parser(name, description=summary, allow_abbrev=False)
    return command
