"""Serving the app on granian."""

import gc
import multiprocessing
import os
import signal
import socket
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from goaltext import InputError
from searchapp import create_app
from searchapp.asgi import AsgiAdapter
from searchapp.installation import Installation
from searchapp.web.app import build_app

# More threads only fight over the interpreter. These keep a slow admin page from holding up
# the searches.
THREADS = 4


def check_port(host: str, port: int) -> None:
    """Refuse a port that is taken. Granian would quietly share it with another granian."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        ) from error


def serve(installation: Installation, host: str, port: int, workers: int) -> None:
    """Serve until interrupted. There is no access log: it would hold addresses and queries."""
    build_app(installation)  # a bad setting gets one clear message here, not one from each worker
    if installation.page_count() == 0:
        print(f"{installation.folder} has no pages yet. If yours are elsewhere, pass --data.")
    threading.Thread(target=_announce, args=(host, port), daemon=True).start()
    server = Granian(
        "goalsearch",
        address=host if ":" in host else socket.gethostbyname(host),
        port=port,
        interface=Interfaces.ASGINL,
        workers=workers,
        websockets=False,
        log_level=LogLevels.error,
        respawn_failed_workers=True,
        workers_kill_timeout=10,
    )
    server.serve(target_loader=partial(_start_worker, installation.folder), wrap_loader=False)


def _announce(host: str, port: int) -> None:
    """Print the address once it answers, so that it can be opened at once."""
    while True:
        with suppress(OSError), socket.create_connection((host, port)):
            break
        time.sleep(0.1)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print(f"Search: {address}/\nConsole: {address}/admin/\nPress Ctrl+C to stop.", flush=True)


def _start_worker(folder: Path) -> AsgiAdapter:
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    app = create_app(folder)
    app.test_client().get("/healthz")  # the first request starts the scheduler
    gc.freeze()  # what is loaded by now stays, so collections need not walk it
    return AsgiAdapter(app, THREADS, app.config["MAX_CONTENT_LENGTH"])


def _stop_with_parent() -> None:
    """A worker that outlived a killed server would keep the port from its successor."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
