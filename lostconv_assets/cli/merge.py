"""`lostconv merge`: brings in another home's results."""

from lostconv_assets.cli.progress import TerminalWatcher
from lostconv_assets.cli.terminal import out
from lostconv_assets.config.file import load_config
from lostconv_assets.home import Home, expand_home
from lostconv_assets.housekeeping.merging import Merge
from lostconv_assets.text import plain


def merge(other: str, owner: str | None) -> int:
    theirs = Home(expand_home(other).resolve())
    for line in Merge(Home.from_environment(), theirs, owner, load_config(), TerminalWatcher()).run():
        out.print(plain(line), soft_wrap=True)
    return 0
