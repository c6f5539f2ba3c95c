import socket
import threading
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.utils import parsedate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


@dataclass
class Reply:
    content: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Request(NamedTuple):
    path: str
    status: int
    time: float


def page(title, *links, head=""):
    """A link is a path, or a path and its text."""
    pairs = [link if isinstance(link, tuple) else (link, "here") for link in links]
    anchors = "".join(f'<a href="{path}">{text}</a> ' for path, text in pairs)
    return f"<title>{title}</title>{head}<main><p>All about {title}.</p>{anchors}</main>"


def redirect(location, status=301):
    return Reply(status=status, headers={"Location": location})


class Website:
    """A site on loopback. A path maps to markup, a Reply, or a function that gives either.

    The function may also yield the raw bytes of an answer. With `tls`, the port speaks https too.
    """

    def __init__(self):
        self.paths = {}
        self.otherwise = lambda path: Reply(status=404)
        self.requests = []
        self.tls = None
        self.cookie = None
        """Of the request that is being answered."""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.website = self
        self._server.handle_error = lambda *_: None  # a crawler may hang up
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def answer_all(self, reply):
        self.paths, self.otherwise = {}, lambda path: reply

    def asked(self, status=None):
        """The pages that were requested, or that were answered with `status`."""
        wanted = (r.path for r in self.requests if status in (None, r.status))
        return [path for path in wanted if path not in ("/robots.txt", "/sitemap.xml")]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        tls = self.server.website.tls
        if tls and self.request.recv(1, socket.MSG_PEEK) == b"\x16":
            self.request = tls.wrap_socket(self.request, server_side=True)
        super().setup()

    def do_GET(self):
        website = self.server.website
        website.cookie = self.headers["Cookie"]
        reply = website.paths.get(self.path, website.otherwise)
        reply = reply(self.path) if callable(reply) else reply
        if isinstance(reply, Iterator):
            self.close_connection = True
            self.wfile.writelines(reply)
            return
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        content = reply.content.encode() if isinstance(reply.content, str) else reply.content
        headers = {"Content-Type": "text/html", "ETag": f'"{zlib.crc32(content)}"'} | reply.headers
        if tag := self.headers["If-None-Match"]:
            unchanged = tag == headers["ETag"]
        else:
            dates = (
                parsedate(headers.get("Last-Modified")),
                parsedate(self.headers["If-Modified-Since"]),
            )
            unchanged = all(dates) and dates[0] <= dates[1]
        status, content = (
            (304, b"") if unchanged and reply.status == 200 else (reply.status, content)
        )
        website.requests.append(Request(self.path, status, time.monotonic()))
        self.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            for each in value if isinstance(value, list) else [value] * (value is not None):
                self.send_header(name, each)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
