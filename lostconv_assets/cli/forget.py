"""`lostconv forget`: takes an evaluation out of the results, or puts it back."""

from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import out
from lostconv_assets.config.file import load_config
from lostconv_assets.home import Home
from lostconv_assets.housekeeping import forgetting
from lostconv_assets.text import plain


def forget(name: str, undo: bool, even_if_pinned: bool) -> int:
    place = Home.from_environment(), load_config(), TerminalWatcher()
    for line in forgetting.undo(name, *place) if undo else forgetting.forget(name, even_if_pinned, *place):
        out.print(plain(line), soft_wrap=True)
    return 0
