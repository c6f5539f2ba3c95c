"""The operator's own site, on a loopback port of its own."""

import threading
from contextlib import contextmanager

from werkzeug import Request, Response
from werkzeug.serving import make_server


@contextmanager
def own_site(pages):
    """Serves `pages`, a dict of path to HTML that may be filled later, and gives the port."""

    @Request.application
    def answer(request):
        head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Uni</title>'
        html = head + pages.get(request.path, "<h1>A page</h1>")
        policy = {"Content-Security-Policy": csp} if (csp := request.args.get("csp")) else {}
        return Response(html, headers=policy, mimetype="text/html")

    server = make_server("127.0.0.1", 0, answer, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield server.port
    finally:
        server.shutdown()
