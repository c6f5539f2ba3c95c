"""HTTP load from wrk, over a list of requests."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.support.server import BROWSER

# Each line of the file is a path, a tab and any body. Each request has an address of its own.
_SCRIPT = """
local lines, sent = {}, 0

function init(arguments)
  for line in io.lines(arguments[1]) do lines[#lines + 1] = line end
  wrk.headers["User-Agent"], wrk.headers["Content-Type"] = arguments[2], "application/json"
  math.randomseed(os.time())
end

function request()
  sent = sent + 1
  local path, body = lines[(sent - 1) % #lines + 1]:match("(.*)\\t(.*)")
  local byte = function() return math.random(0, 255) end
  wrk.headers["X-Forwarded-For"] = string.format("10.%d.%d.%d", byte(), byte(), byte())
  return wrk.format(body == "" and "GET" or "POST", path, nil, body ~= "" and body or nil)
end

function done(summary, latency)
  local e = summary.errors
  print(string.format("[%d, %d, %d, %d, %d]", e.connect + e.read + e.write + e.status + e.timeout,
    summary.requests, summary.duration, latency:percentile(50), latency:percentile(99)))
end
"""


class Load(NamedTuple):
    requests: int
    per_second: float
    median_ms: float
    p99_ms: float


def load(url: str, requests: Sequence[tuple[str, str]], connections: int, seconds: int) -> Load:
    """Send each (path, body) in turn, for so long. A failed request spoils the measure."""
    with TemporaryDirectory() as folder:
        script, lines = Path(folder, "script.lua"), Path(folder, "requests.tsv")
        script.write_text(_SCRIPT)
        lines.write_text("".join(f"{path}\t{body}\n" for path, body in requests))
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", f"-s{script}"]
        output = subprocess.check_output(["wrk", *options, url, "--", lines, BROWSER], text=True)
    errors, count, microseconds, median, p99 = json.loads(output.splitlines()[-1])
    assert not errors, output
    return Load(count, count / microseconds * 1e6, median / 1000, p99 / 1000)
