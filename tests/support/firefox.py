"""Stock Firefox through WebDriver BiDi. Playwright drives only its own build of it."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.support.needs import need
from tests.support.server import BROWSER
from tests.support.waiting import eventually

DOWN, ENTER = "\ue015", "\ue007"
PREFERENCES = {"network.dns.disabled": True, "general.useragent.override": BROWSER}


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, script):
        """The value of a script that gives a string, a number or a boolean. None if it throws."""
        target = {"context": self._context}
        answer = self._call("script.evaluate", expression=script, target=target, awaitPromise=True)
        return answer.get("result", {}).get("value")

    def type(self, keys):
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self._call("input.performActions", context=self._context, actions=[keyboard])

    def _call(self, method, **parameters):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        answer = json.loads(self._socket.recv(60))
        assert answer["type"] == "success", answer
        return answer["result"]


@contextmanager
def firefox(profile):
    path = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox on the PATH")
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [path, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            address = profile / "WebDriverBiDiServer.json"
            eventually(lambda: address.exists() and address.read_text(), seconds=60)
            port = json.loads(address.read_text())["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()
