"""What this machine says about reaching a host: which authorities to trust, and which proxy."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from ssl import SSLContext
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx

from goaltext import InputError


def trusted_authorities() -> SSLContext:
    """The public ones, and the system's store, where an organisation installs its own."""
    try:
        context = httpx.create_ssl_context()
    except OSError as error:
        raise InputError(f"The file that SSL_CERT_FILE names cannot be used: {error}.") from error
    context.load_default_certs()
    return context


def transports(start: str, tls: SSLContext) -> dict[str, httpx.BaseTransport]:
    """The proxy for each scheme on the host of `start`. httpx's own choice fails on a range."""
    proxies = getproxies()
    if _is_exempt(start, proxies.get("no", "")):
        return {}
    named = {scheme: proxies.get(scheme) or proxies.get("all") for scheme in ("http", "https")}
    try:
        return {
            f"{scheme}://": httpx.HTTPTransport(tls, proxy=url if "://" in url else f"http://{url}")
            for scheme, url in named.items()
            if url
        }
    except (ValueError, httpx.InvalidURL):
        raise InputError(  # which does not quote the URL, as that may hold a password
            "HTTP_PROXY, HTTPS_PROXY and ALL_PROXY must each be unset, or a URL that starts with "
            "http://, https:// or socks5://."
        ) from None


def _is_exempt(url: str, no_proxy: str) -> bool:
    parts = urlsplit(url)
    for entry in map(str.strip, no_proxy.split(",")):
        with suppress(ValueError):
            network = entry.replace("[", "").replace("]", "")
            if entry == "*" or ip_address(parts.hostname or "") in ip_network(network, False):
                return True
    return bool(proxy_bypass(parts.netloc))
