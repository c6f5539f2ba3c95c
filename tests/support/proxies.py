"""Real nginx and Caddy on loopback, set up as docs/deploy.md says but without TLS."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.needs import need
from tests.support.server import free_port
from tests.support.waiting import eventually

MANUAL = Path(__file__).parents[2] / "docs" / "deploy.md"
NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    underscores_in_headers on;  # the worse case: by default, nginx drops such headers itself
    server {{
        listen 127.0.0.1:{port};
        {documented}
    }}
}}
"""
CADDY = """
{{
    admin off
    auto_https off
}}
http://127.0.0.1:{port} {{
    bind 127.0.0.1
    {documented}
}}
"""


@contextmanager
def reverse_proxy(name, server, folder):
    """Yields the URL of the proxy called `name`, in front of `server`."""
    program = need(shutil.which(name) or shutil.which(name, path="/usr/sbin"), name)
    port, file = free_port(), folder / f"{name}.conf"
    template, directive, options = {
        "nginx": (NGINX, "location", ["-p", folder, "-e", "stderr", "-c", file]),
        "caddy": (CADDY, "reverse_proxy", ["run", "--adapter", "caddyfile", "--config", file]),
    }[name]
    documented = re.search(rf"^    {directive} .*?^    }}", MANUAL.read_text(), re.M | re.S)[0]
    documented = documented.replace(":8000", f":{server.port}")
    file.write_text(template.format(port=port, documented=documented))
    homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(folder))

    def listens():
        assert process.poll() is None, f"{name} ended."
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program, *options], env=os.environ | homes) as process:
        try:
            eventually(listens)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
