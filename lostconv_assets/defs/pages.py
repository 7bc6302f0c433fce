"""Serves a home's report and Data Docs beside the UI, since a browser does not follow a link to a file.

Run as a module, it serves until its standard input closes.
"""

import asyncio
import sys
from pathlib import Path
from urllib.parse import quote

from lostconv_assets.hashing import content_hash
from lostconv_assets.home import Home

LOOPBACK = "127.0.0.1"
FOLDERS = ("report", "data_docs")
PORTS = range(20_000, 30_000)


def pages_port(home: Home) -> int:
    """The same for a home every time, so that the links of past runs keep working."""
    return PORTS[int(content_hash(str(home.root)), 16) % len(PORTS)]


def page_url(home: Home, page: Path) -> str:
    return f"http://{LOOPBACK}:{pages_port(home)}/{quote(page.relative_to(home.root).as_posix())}"


async def serve(home: Home) -> None:
    from aiohttp import web

    async def send(request: web.Request) -> web.FileResponse:
        folder = (home.root / request.match_info["folder"]).resolve()
        path = (folder / request.match_info["path"]).resolve()
        # By the host's name too, or any web page could have its own name point here and read the transcripts.
        if (
            request.url.host not in (LOOPBACK, "localhost")
            or folder not in path.parents
            or not path.is_file()
        ):
            raise web.HTTPNotFound
        return web.FileResponse(path, headers={"Cache-Control": "no-cache"})

    app = web.Application()
    app.router.add_get(f"/{{folder:{'|'.join(FOLDERS)}}}/{{path:.+}}", send)
    await (runner := web.AppRunner(app)).setup()
    try:
        await web.TCPSite(runner, LOOPBACK, pages_port(home)).start()
        await asyncio.to_thread(sys.stdin.read)
    except OSError as error:
        print(
            f"Links to the report will not open: port {pages_port(home)} is taken ({error}).", file=sys.stderr
        )
    finally:
        await runner.cleanup()


if __name__ == "__main__":
    asyncio.run(serve(Home.from_environment()))
