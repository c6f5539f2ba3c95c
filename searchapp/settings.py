"""Every setting, from goalsearch.toml or GOALSEARCH_<NAME>. docs/settings.md describes each."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, get_origin, get_type_hints

import msgspec
from msgspec import Meta

import goalsuggest.settings
from goaltext import InputError

FILE_NAME = "goalsearch.toml"

Natural = Annotated[int, Meta(ge=0)]
Colour = Annotated[str, Meta(pattern="^#([0-9a-fA-F]{3}){1,2}$", description="a colour: #1f5fbf")]
WebOrigin = Annotated[
    str, Meta(pattern=r"^(\*|https?://[^/\s]+/?)$", description="an origin: https://uni.example")
]


@dataclass(frozen=True)
class Settings(goalsuggest.settings.Settings):
    # Storage
    database_url: str | None = field(default=None, repr=False)
    index_url: str | None = field(default=None, repr=False)
    language: str = "english"

    # Serving
    admin_password: str | None = field(default=None, repr=False)
    trusted_proxies: Natural = 0
    visitor_header: str | None = None
    allowed_origins: tuple[WebOrigin, ...] = ()
    requests_per_minute: Natural = 6000

    # Appearance
    site_name: str = "Goalsearch"
    logo: str | None = None
    accent_colour: Colour | None = None
    notice: str | None = None
    example_queries: tuple[str, ...] = ()


def load_settings(folder: Path, environment: Mapping[str, str]) -> Settings:
    """The settings in the folder's file, overruled by those in the environment."""
    types = get_type_hints(Settings, include_extras=True)
    file = folder / FILE_NAME
    values = {}
    for name, value in _read(file).items():
        if name not in types:
            hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, types, 1))
            raise InputError(f"{file}: there is no setting named {name}.{hint}")
        values[name] = _convert(value, types[name], place=f"{file}: {name}")
    for name, kind in types.items():
        variable = f"GOALSEARCH_{name.upper()}"
        if value := environment.get(variable):
            values[name] = _convert(value, kind, place=variable)
    return Settings(**values)


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise InputError(f"{file} cannot be read as TOML: {error}.") from error


def _convert(value: Any, kind: Any, place: str) -> Any:
    if isinstance(value, str) and get_origin(kind) is tuple:
        value = [part.strip() for part in value.split(",") if part.strip()]
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{place} is not valid. {error}.") from error
