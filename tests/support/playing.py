"""A run's three stages without Dagster or publishing, for the steps of a test that only lead up to one."""

from contextlib import closing

from lostconv_assets.api import launcher
from lostconv_assets.cli.parser import build_parser
from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.config.file import load_config
from lostconv_assets.home import Home


def prepare(models, flags):
    return launcher.prepare(models, flags, Home.from_environment(), load_config(), TerminalWatcher())


def play(*arguments):
    """Takes the arguments of `lostconv run`, and gives the last model's outcome."""
    flags = vars(build_parser().parse_args([str(argument) for argument in arguments]))
    del flags["command"], flags["dry_run"], flags["workers"]
    for model_run in prepare(flags.pop("models"), flags)[1]:
        with closing(model_run):
            model_run.simulate()
            model_run.extract()
            outcome = model_run.score()
    return outcome
