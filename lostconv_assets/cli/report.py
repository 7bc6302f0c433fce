"""`lostconv report`: writes the static report."""

from lostconv_assets.cli.terminal import err, out
from lostconv_assets.config.file import load_config
from lostconv_assets.errors import InputError
from lostconv_assets.home import Home, expand_home
from lostconv_assets.report.site import build_report
from lostconv_assets.text import plain


def report(folder: str | None) -> int:
    if folder == "":
        raise InputError("--out needs the name of a folder.")
    built = build_report(Home.from_environment(), expand_home(folder) if folder else None, load_config())
    for warning in filter(None, [*built.warnings, built.sample_note]):
        err.print(plain(warning))
    out.print(f"Open {built.index.as_uri()}", soft_wrap=True)
    return 0
