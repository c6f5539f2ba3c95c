"""The docs corpus, served as eight sites on loopback, through `goalsearch crawl`, twice."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any
from urllib.parse import quote

from bench.corpora import docs_sites
from bench.importing import run_command
from bench.rows import Row
from goaltext import canonical_url
from searchapp.installation import Installation

_QUICK_SITES = ("git.docs.example", "debian.docs.example")


def measure(work: Path, quick: bool) -> Iterator[Row]:
    folders = [path for host, path in docs_sites(work).items() if host in _QUICK_SITES or not quick]
    with ExitStack() as stack:
        sites = [stack.enter_context(served(folder)) for folder in folders]
        data = stack.enter_context(TemporaryDirectory(dir=work))
        crawl = partial(run_command, data, "crawl", GOALSEARCH_CRAWL_DELAY_SECONDS="0")
        first = crawl(*(site.url for site in sites))
        pages = sum(len(site.downloads) for site in sites)
        _check_whole(sites, Installation(data))
        for site in sites:
            site.downloads.clear()
        second = crawl()
        again = (canonical_url(site.url + path[1:]) for site in sites for path in site.downloads)
        index = Installation(data).index
        assert not any(map(index.title, again)), "An unchanged page was downloaded."
    for work_done, run in (("Crawl and index", first), ("Recrawl, unchanged,", second)):
        name = f"{work_done} {pages:,} pages"
        yield Row(name, "pages/s", pages / run.seconds, "limit", 150, 1, more_is_better=True)
        yield Row(f"{name}, memory", "MB", run.megabytes, "limit", 1000, target=1)


class _Site(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=str(folder)))
        self.url = f"http://127.0.0.1:{self.server_port}/"
        files = (path.relative_to(folder) for path in folder.rglob("*.html") if path.is_file())
        self.pages = [self.url + quote(path.as_posix()) for path in sorted(files)]
        self.downloads: list[str] = []

    def handle_error(self, *_: Any) -> None:
        """The crawler hangs up on files that it does not index."""


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Site

    def do_GET(self) -> None:
        if self.path != "/sitemap.xml":
            return super().do_GET()
        entries = "".join(f"<url><loc>{url}</loc></url>" for url in self.server.pages)
        content = f"<urlset>{entries}</urlset>".encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)
        return None

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        if code == HTTPStatus.OK and self.path.endswith((".html", ".pdf", "/")):
            self.server.downloads.append(self.path)

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def served(folder: Path) -> Iterator[_Site]:
    with _Site(folder) as site:
        Thread(target=site.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()


def _check_whole(sites: list[_Site], installation: Installation) -> None:
    """Every file is in the index, unless it is another's duplicate or asks not to be."""
    skipped = installation.crawler.skipped()
    excused = {r.url for r in skipped if r.outcome in ("duplicate", "redirect", "withdrawn")}
    urls = (canonical_url(url) for site in sites for url in site.pages)
    missing = [url for url in urls if installation.index.title(url) is None and url not in excused]
    assert not missing, [(url, installation.crawler.why(url)) for url in missing[:10]]
