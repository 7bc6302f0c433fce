"""Imports the class or function that a model's `callable` names."""

import inspect
import sys
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

from lostconv_assets.config.models import Model
from lostconv_assets.errors import InputError
from lostconv_assets.llm.keys import scrub


def load_callable(model: Model) -> Callable[..., Any]:
    assert model.callable
    module, _, name = model.callable.partition(":")
    # Last, so that a file beside lostconv.toml cannot take the place of a library.
    if model.folder and str(model.folder) not in sys.path:
        sys.path.append(str(model.folder))
    try:
        target = reduce(getattr, name.split("."), import_module(module))
    except (Exception, SystemExit) as error:
        raise _refusal(model, f"loading it raised {scrub(f'{type(error).__name__}: {error}')}") from error
    if not callable(target):
        raise _refusal(model, "it is neither a class nor a function")
    if isinstance(target, type) and not any("__call__" in vars(base) for base in target.__mro__):
        raise _refusal(model, "its instances need a __call__ method that takes the user's message")
    try:
        inspect.signature(target).bind([], **model.extra)
    except TypeError as error:
        raise _refusal(
            model, f"it must take the messages so far, and the keys of `extra` ({error})"
        ) from None
    except ValueError:  # it has no signature to check
        pass
    return target


def is_async(target: Callable[..., Any]) -> bool:
    kind = target if isinstance(target, type) else type(target)
    return inspect.iscoroutinefunction(target) or inspect.iscoroutinefunction(kind.__call__)


def _refusal(model: Model, cause: str) -> InputError:
    return InputError(f"The callable of {model.name}, {model.callable}, cannot be used: {cause}.")
