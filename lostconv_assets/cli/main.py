"""The entry point. Each command is the function of its name, in the module of its name."""

import gc
import keyword
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from lostconv_assets.cli.parser import build_parser
from lostconv_assets.errors import LostconvError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = vars(build_parser().parse_args(argv))
    command = arguments.pop("command")
    name = f"{command}_" if keyword.iskeyword(command) or command == "list" else command
    try:
        exit_code = _load(name)(**arguments)
    except LostconvError as error:
        return _fail(str(error), error.exit_code)
    except BrokenPipeError:
        # The reader has left, as `head` does; Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(str(error), 1)
    except KeyboardInterrupt:
        return _fail("Stopped by hand.", 1)
    return exit_code


def _load(name: str) -> Callable[..., int]:
    module = f"{__package__}.{name}"
    if module not in sys.modules:
        # Imported code is never garbage, and scanning it again and again costs seconds.
        gc.disable()
        try:
            import_module(module)
        finally:
            gc.freeze()
            gc.enable()
        gc.set_threshold(50_000)
    command: Callable[..., int] = getattr(sys.modules[module], name)
    return command


def _fail(message: str, exit_code: int) -> int:
    from lostconv_assets.text import plain

    print(f"lostconv: {plain(message)}", file=sys.stderr)
    return exit_code
