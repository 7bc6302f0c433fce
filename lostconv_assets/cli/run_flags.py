"""The flags of `run` and `doctor`."""

import argparse


def add_run_flags(run: argparse.ArgumentParser) -> None:
    what = run.add_argument_group("what to run (the first six can be repeated)").add_argument
    what(
        "--model",
        dest="models",
        action="append",
        metavar="MODEL",
        help="an alias, a LiteLLM id, or local/<hub repo or .gguf file>; default: a small local model",
    )
    what(
        "--instructions",
        action="append",
        metavar="SET",
        help="a file, a folder, first-look, starter, released or multichallenge; "
        "default: released with --model, first-look for the local model, else starter",
    )
    what("--task", dest="tasks", action="append", metavar="TASK", help="default: all in the instructions")
    what(
        "--setting",
        dest="settings",
        action="append",
        metavar="SETTING",
        help="default: full, concat, sharded",
    )
    what(
        "--remedy",
        dest="remedies",
        action="append",
        metavar="REMEDY",
        help="user-turns-only, restate, restart, ask-first, memory, reset, or a plugin's; "
        "adds full and sharded",
    )
    what(
        "--persona",
        dest="personas",
        action="append",
        metavar="PERSONA",
        help="terse, impatient, rambling, or another in `list users`; needs a user model; "
        "adds full and sharded",
    )
    what("--runs", type=int, metavar="N", help="conversations an instruction and setting; default: 10")
    what("--limit", type=int, metavar="N", help="instructions a task, the same ones each time")
    what("--n-shards", type=int, metavar="N", help="only the instructions with this many shards")
    what("--play-on", action="store_true", default=None, help="go on to the last shard after a right answer")
    what(
        "--native-tools",
        action="store_true",
        default=None,
        help="send the functions of actions as tools, and not as text in the prompt",
    )
    what(
        "--experiment",
        metavar="NAME",
        help="paper, recap-snowball, temperature, gradual, system-hint, translation, remedies, recovery, "
        "multichallenge, uncertainty, or one of yours",
    )

    model = run.add_argument_group("the model under test").add_argument
    model("--temperature", type=float, metavar="T", help="default: 1")
    model("--max-tokens", type=int, metavar="N", help="default: 1,000, or 10,000 for a reasoning model")
    model("--snapshot", metavar="NAME", help="keeps a new version of a model apart from the last")
    model("--system-hint", action="store_true", default=None, help="warn it that details may come late")
    model("--api-base", metavar="URL", help="its endpoint")
    model("--api-key-env", metavar="VARIABLE", help="the environment variable that holds its key")

    helpers = run.add_argument_group("helpers (default: a scripted user, and labels by rule)").add_argument
    helpers("--helper", metavar="MODEL", help="plays the user, labels replies and judges")
    helpers("--user", metavar="MODEL", help="plays the user alone; or scripted, or a plugin's user")
    helpers("--user-temperature", type=float, metavar="T", help="a model user's; default: 1")
    helpers("--labeller", metavar="MODEL", help="labels replies alone; or rules")
    helpers("--judge", metavar="MODEL", help="judges answers, where a task has a judge")
    helpers("--remedy-model", metavar="MODEL", help="the model that remedies ask; default: the assistant")
    helpers("--labels", choices=["all", "deciding"], help="deciding: label only what can decide a score")
    helpers("--prompts", metavar="FOLDER", help="prompt files to use in place of ours")

    delivery = run.add_argument_group(
        "delivery (flex and batch cost about half, and take longer)"
    ).add_argument
    ways = ["live", "flex", "batch"]
    delivery("--delivery", choices=ways, help="for the model under test; default: live")
    delivery("--helper-delivery", choices=ways, help="for every other role; default: live")
    delivery(
        "--no-wait",
        action="store_true",
        default=None,
        help="leave a batch running; the next run or the UI's sensor goes on with it",
    )

    limits = run.add_argument_group("limits").add_argument
    limits("--budget", type=float, metavar="USD", help="the most to spend, over all models; default: 5")
    limits(
        "--reasoning",
        action="append",
        metavar="MODEL",
        help="this model thinks, so it gets 10,000 tokens in any role; can be repeated",
    )
    limits(
        "--retry-unreadable",
        action="store_true",
        default=None,
        help="pay again for the replies that could not be read",
    )
    limits("--concurrency", type=int, metavar="N", help="requests in flight to a model")
