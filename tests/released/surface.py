"""Reads the names that lostconv offers. The released code runs this module too, for make_surface.py."""

import argparse
import inspect
import re
from contextlib import suppress
from importlib import import_module
from importlib.metadata import entry_points
from unittest.mock import patch

from pydantic import BaseModel

COLUMNS = (
    "select table_name, column_name, data_type from information_schema.columns "
    "where table_schema = 'main' order by table_name, ordinal_position"
)


def commands():
    """Each command's arguments, as statements that a later release may add to but not take from."""
    (script,) = entry_points(group="console_scripts", name="lostconv")
    with (
        patch.object(argparse.ArgumentParser, "print_help", autospec=True) as print_help,
        suppress(SystemExit),
    ):
        script.load()(["--help"])
    (choice,) = (each for each in print_help.call_args.args[0]._actions if isinstance(each.choices, dict))
    return {name: list(_arguments(parser)) for name, parser in choice.choices.items()}


def _arguments(parser):
    positionals = [action for action in parser._actions if not action.option_strings]
    for action in parser._actions:
        for name in action.option_strings or [f"argument {positionals.index(action) + 1}"]:
            yield f"{name} takes {'no' if action.nargs == 0 else 'a'} value"
            if action.nargs in ("+", "*") or isinstance(action, argparse._AppendAction):
                yield f"{name} repeats"
            if not action.required:
                yield f"{name} is optional"
            yield from (f"{name} can be {value}" for value in action.choices or ())


def definitions():
    """The names in the Dagster code location."""
    repository = import_module("lostconv_assets.definitions").defs.get_repository_def()
    graph = repository.asset_graph
    return {
        "jobs": sorted(job.name for job in repository.get_all_jobs() if not job.name.startswith("__")),
        "schedules": sorted(schedule.name for schedule in repository.schedule_defs),
        "sensors": sorted(sensor.name for sensor in repository.sensor_defs),
        "assets": sorted(key.to_user_string() for key in graph.get_all_asset_keys()),
        "checks": sorted(key.to_user_string() for key in graph.asset_check_keys),
    }


def plugins():
    """Each public class's members, with a method's parameters, and the members that a plugin must give."""
    module = import_module("lostconv_assets.plugins")
    return {name: _describe(getattr(module, name)) for name in module.__all__}


def _describe(cls):
    ours = [each for each in cls.__mro__ if each.__module__.startswith("lostconv_assets")]
    names = {name for each in ours for name in (*vars(each), *inspect.get_annotations(each))}
    public = sorted(name for name in names if name == "__call__" or not re.match("_|model_config$", name))
    members = {name: _parameters(getattr(cls, name, None)) for name in public}
    required = {*getattr(cls, "__abstractmethods__", ()), *getattr(cls, "__required_keys__", ())}
    if issubclass(cls, BaseModel):
        required |= {name for name, field in cls.model_fields.items() if field.is_required()}
    elif inspect.isfunction(cls.__init__) and cls.__init__.__name__ == "__init__":
        members["__init__"] = _parameters(cls.__init__)
    return {"members": members, "required": sorted(required)}


def _parameters(member):
    """None for an attribute. `=` marks a parameter with a default, and `*` one that is given by name."""
    if not (inspect.isfunction(member) or inspect.ismethod(member)):
        return None
    written = [
        f"{'*' * (each.kind == each.KEYWORD_ONLY)}{name}{'=' * (each.default is not each.empty)}"
        for name, each in inspect.signature(member).parameters.items()
    ]
    return " ".join(["async"] * inspect.iscoroutinefunction(member) + written)
