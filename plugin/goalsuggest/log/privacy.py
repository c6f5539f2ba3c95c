"""Masking personal details in queries, and telling who a request is from: a network, or a bot."""

import ipaddress
import re
from functools import lru_cache

EMAIL, NUMBER = "[email]", "[number]"

_YEAR = r"(?:19|20)\d\d"
_DATE = rf"{_YEAR}[-./][01]?\d[-./][0-3]?\d|[0-3]?\d[-./][0-3]?\d[-./]{_YEAR}"
_GAP = r"[\W_ー]{0,4}"  # Japanese keyboards type ー for a dash
_DASH = re.compile("[_\u2010-\u2015\u2212ー]")
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"

_SUSPECT = re.compile(r"@|%40|\d(?:\D*\d){5}")  # anything personal has one of these
_EMAIL = re.compile(r"(?<![\w.%+'-])[\w.%+'-]+(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
_NUMBER = re.compile(
    rf"""(?P<harmless> \b(?: 0x[0-9a-f]+ | cve-\d+-\d+ | 10\.\d{{4,5}}/\S+
                           | isbn:?[ ]?(?:\d[ -]?){{9}}[\dx]\b )
                     | [$€£¥]\d{{1,3}}(?:,\d{{3}})+\b )
       | \b[a-z]{{2}}\d\d(?:[ -]?[a-z]{{4}})?(?:[ -]?\d){{10,}}\w*     # bank account
       | \b[a-z]{{2}}(?:[ ]?\d\d){{3}}[ ]?[a-d]\b                      # United Kingdom
       | \b(?:\d{{8}}|[stfgmxyz]\d{{7}})-?[a-z]\b                      # Spain, Singapore
       | \b[a-z]{{6}}\d\d[a-z]\d\d[a-z]\d{{3}}[a-z]\b                  # Italy
       | \b\d{{6}}[-+a]\d{{3}}[a-y]\b                                  # Finland
       | (?P<digits> \+?\(?\d(?:{_GAP}\d)+(?:x\b)? )""",
    re.IGNORECASE | re.VERBOSE,
)
_SHORT_PHONE = re.compile(r"\+\D*(\d\D*){7,}|(\d\D+)?[2-9]\d\d-\d\d(?!00)\d\d|\d\d( \d\d){3}")
_NOT_PERSONAL = re.compile(
    rf"""(?:(?:{_DATE}|{_YEAR}(?:[-/]\d\d\b)?)\b{_GAP})+(?:\d\d?(?::\d\d){{0,2}})?  # dates
       | {_OCTET}(?:\.{_OCTET}){{3}}(?:/\d\d?|:\d{{1,5}})?              # network addresses
       | \d{{1,3}}(?:,\d{{3}})+,000                                    # round amounts
       | [1-9]\d?\.\d(?:\.\d+){{1,2}}(?:-\d+)? | \d\.\d+                # versions and decimals
       | 97[89](?:[ -]?\d){{10}}                                       # ISBNs""",
    re.VERBOSE,
)


def mask(text: str) -> str:
    """`text` with e-mail addresses and phone, card and id numbers replaced by placeholders."""
    if not _SUSPECT.search(text):
        return text
    return _NUMBER.sub(_mask_number, _EMAIL.sub(EMAIL, text))


def is_masked(text: str) -> bool:
    return EMAIL in text or NUMBER in text


def _mask_number(found: re.Match[str]) -> str:
    harmless = found["harmless"] or (found["digits"] and not _is_personal(found["digits"]))
    return found[0] if harmless else NUMBER


def _is_personal(number: str) -> bool:
    """Nine digits or more, or a short number written as only phone numbers are."""
    if sum(map(str.isdigit, number)) < 9:
        return bool(_SHORT_PHONE.fullmatch(_DASH.sub("-", number)))
    return not _NOT_PERSONAL.fullmatch(number)


# Providers commonly give one household a /56, in which it may use any address.
IPV6_PREFIX_BITS = 56

# Browsers, the HTTP clients of phone apps, and Flask's test client, which stands in for a browser.
_BROWSER = re.compile(
    r"mozilla|opera|chrome|firefox|safari|edge|browser|ucweb|lynx|links|w3m|cfnetwork|dalvik"
    r"|werkzeug",
    re.IGNORECASE,
)
_ROBOT = re.compile(
    r"bot\b|crawl|spider|scraper|https?://|compatible; (?!msie|konqueror)", re.IGNORECASE
)
# The names of phones, of their builds and of in-app browsers, which look like those of crawlers.
_MISLEADING = re.compile(r"cubot|Build/[\w.]+|Sogou(?!.*spider)|MetaIAB", re.IGNORECASE)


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


@lru_cache(maxsize=4096)
def is_bot(user_agent: str) -> bool:
    """Whether `user_agent` names no browser, calls itself a robot, or is a known crawler's."""
    import crawleruseragents  # slow to load, and most commands never ask

    agent = _MISLEADING.sub("", user_agent[:512])
    if not _BROWSER.search(agent) or _ROBOT.search(agent):
        return True
    return bool(crawleruseragents.is_crawler(agent))
