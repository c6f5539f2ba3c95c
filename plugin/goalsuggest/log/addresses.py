"""Whose address a request has, and which part of it stands for one client."""

import ipaddress
from functools import lru_cache

# Providers commonly give one household a /56, in which it may use any address.
IPV6_PREFIX_BITS = 56


def client_address(peer: str, forwarded: str | None, trusted_proxies: int) -> str:
    """Each trusted proxy appends one hop to X-Forwarded-For. A client can forge the rest."""
    if forwarded and trusted_proxies:
        return forwarded.split(",")[-trusted_proxies:][0].strip()
    return peer


def client_network(address: str) -> str:
    """An IPv4 address, or the prefix of an IPv6 one. Some proxies add a port."""
    return _without_port_or_suffix(address) if ":" in address else address


@lru_cache(maxsize=4096)
def _without_port_or_suffix(address: str) -> str:
    try:
        parsed = ipaddress.IPv6Address(address.removeprefix("[").partition("]")[0])
    except ValueError:
        return address.rpartition(":")[0]
    return str(parsed.ipv4_mapped or parsed.packed[: IPV6_PREFIX_BITS // 8].hex())
