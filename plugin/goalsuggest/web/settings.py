"""The settings of the Flask extension. docs/settings.md and docs/plugin.md describe each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Annotated, Any, get_origin, get_type_hints

import msgspec

from goalsuggest.settings import Settings
from goaltext import InputError

Natural = Annotated[int, msgspec.Meta(ge=0)]
WebOrigin = Annotated[str, msgspec.Meta(pattern=r"^(\*|https?://(\*\.)?[\w.:\[\]-]+/?)$")]
ORIGINS_HINT = {
    "hint": 'List each site without a path, as "https://www.uni.example" or "https://*.uni.example"'
}


@dataclass(frozen=True)
class WebSettings(Settings):
    """The settings that the search app has too."""

    site_name: str = "Goalsearch"
    trusted_proxies: Natural = 0
    visitor_header: str | None = None
    allowed_origins: tuple[WebOrigin, ...] = field(default=(), metadata=ORIGINS_HINT)
    interface_language: str | None = None
    site_titles: dict[str, str] = field(
        default_factory=dict,
        metadata={"hint": 'Write a table of them, as { "law.uni.example" = "Law School" }'},
    )

    def __post_init__(self) -> None:
        if self.visitor_header and not self.trusted_proxies:
            raise InputError(
                "visitor_header needs trusted_proxies: without a proxy that sets the header, "
                "anyone could pose as many visitors."
            )


@dataclass(frozen=True)
class HostSettings(WebSettings):
    """Adds the settings that fit the extension into a host app."""

    database_url: str | None = None
    url_prefix: str = "/goalsuggest"
    query_parameter: str = "q"
    paging_parameters: tuple[str, ...] = ("page", "p", "start", "offset")
    scheduler: bool = True
    site_refinements: bool = False


def validate_settings(settings: type, values: Mapping[str, Any], source: str) -> dict[str, Any]:
    """`values`, converted to the types of the fields of `settings`. An error names `source`."""
    types = get_type_hints(settings, include_extras=True)
    hints = {setting.name: setting.metadata.get("hint") for setting in fields(settings)}
    typed = {}
    for name, value in values.items():
        if name not in types:
            guess = "".join(f" Did you mean {near}?" for near in get_close_matches(name, types, 1))
            raise InputError(f"{source}: there is no setting named {name}.{guess}")
        if isinstance(value, str) and get_origin(types[name]) is tuple:
            value = [part.strip() for part in value.split(",") if part.strip()]
        try:
            typed[name] = msgspec.convert(value, types[name], strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{source}: {name} is not valid. {hints[name] or error}.") from error
    return typed
