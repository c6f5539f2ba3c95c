import subprocess
import zipfile

import httpx
import pytest

from tests.support.commands import goalsearch
from tests.support.server import BROWSER
from tests.support.traffic import FEES, logged, search, teach, visit
from tests.support.waiting import eventually

PERSONAL = ["ann.lee@mail.example", "212-555-0187", "4111111111111111", "078-05-1120"]
TRACES = [
    "198.51.0.",
    "203.0.113.",
    "2001:db8",
    "ann.lee",
    "555-0187",
    "41111111",
    "05-1120",
    "s-4711",
]


def write_old_logs(folder):
    access, table = folder / "access.log", folder / "clicks.csv"
    access.write_text(
        '203.0.113.9 - - [01/Jan/2026:10:00:00 +0000] "GET /search?q=ann.lee%40mail.example '
        f'HTTP/1.1" 200 5 "-" "{BROWSER}"\n'
        "203.0.113.9 a line that cannot be read, from ann.lee@mail.example\n"
    )
    table.write_text(
        "time,visitor,query,url\n"
        f"2026-01-01T10:00:00Z,203.0.113.7,call 212-555-0187,{FEES}\n"
        f"2026-01-01T10:00:00Z,s-4711,fees,{FEES}\n"
        "2026-01-01T10:00:00Z,ann.lee@mail.example,fees,ann.lee@mail.example\n"
        "203.0.113.7,2026-01-01T10:00:00Z,078-05-1120,\n"
    )
    return access, table


def test_no_address_and_nothing_masked_reaches_a_file_or_our_output(server, installation, tmp_path):
    folder, output = installation.folder, []
    for who in range(4):
        for detail in PERSONAL:
            visit(server, f"fees OR {detail}", who)
            server.get("/search", who, q=f"fees site:{detail}")
            server.get("/api/complete", who, q=detail)
            server.get("/search", who, q=f"{detail} " * 500)
            server.get(f"/{detail}", who)
    headers = {"User-Agent": BROWSER, "X-Forwarded-For": "2001:db8::7"}
    httpx.get(f"{server.url}/search?q=fees", headers=headers, trust_env=False, timeout=60)
    access, table = write_old_logs(tmp_path)
    output.append(goalsearch(folder, "log", "import", access, "--site", "https://uni.example"))
    output.append(goalsearch(folder, "log", "import", table))
    assert {"fees OR [number]", "[email]", "call [number]"} <= logged(
        installation.database_url
    ).keys()

    runs = installation.suggester.runs
    before = runs.status("reports").last_success
    runs.request("reports")
    eventually(lambda: runs.status("reports").last_success != before)
    export, backup = tmp_path / "export.csv", tmp_path / "backup.zip"
    for command in (["recompute"], ["status"], ["log", "export", export], ["backup", backup]):
        output.append(goalsearch(folder, *command))
    output += [
        str(search(server, "fees")["suggestions"]),
        server.get("/api/complete", q="fees").text,
    ]
    server.kill()  # so that the write-ahead log stays to be searched

    contents = {file: file.read_bytes() for file in [export, *folder.rglob("*")] if file.is_file()}
    with zipfile.ZipFile(backup) as archive:
        contents |= {name: archive.read(name) for name in archive.namelist()}
    contents["output"] = "\n".join([*output, server.output()]).encode()
    assert b"fees OR [number]" in contents[export] and b"[number]" in contents["log.db"]
    found = [
        (name, t) for name, content in contents.items() for t in TRACES if t.encode() in content
    ]
    assert found == []


@pytest.mark.soak
def test_a_pruned_query_leaves_no_trace_in_the_data_folder(server, installation):
    def files_with_it():
        # By another process: closing the log here would drop this one's locks on it.
        search = ["grep", "-rl", "embarrassing", installation.folder]
        return subprocess.run(search, capture_output=True, text=True).stdout

    teach(server, "fees OR embarrassing")
    eventually(lambda: "snapshot.arrays" in files_with_it())
    assert "3 searches" in goalsearch(installation.folder, "log", "prune", "--before", "2088-01-01")
    eventually(lambda: not files_with_it())
