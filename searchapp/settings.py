"""Every setting, from goalsearch.toml or GOALSEARCH_<NAME>. docs/settings.md describes each."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from goalindex.crawl.settings import CrawlSettings
from goalindex.settings import IndexSettings
from goalsuggest.web import ORIGINS_HINT, WebOrigin, WebSettings, validate_settings
from goaltext import InputError

FILE_NAME = "goalsearch.toml"
PASSWORD_FILE = "admin-password.hash"
"""Made at the first start, unless `admin_password` is set."""


@dataclass(frozen=True)
class Settings(WebSettings, IndexSettings, CrawlSettings):
    database_url: str | None = field(default=None, repr=False)
    admin_password: str | None = field(default=None, repr=False)
    api_token: Annotated[str, Meta(pattern=r"^[!-~]*\Z")] | None = field(
        default=None, repr=False, metadata={"hint": "Write it in ASCII, without spaces"}
    )
    requests_per_minute: Annotated[int, Meta(ge=0)] = 6000

    logo: str | None = None
    accent_colour: Annotated[str, Meta(pattern="^#([0-9a-fA-F]{3}){1,2}$")] | None = field(
        default=None, metadata={"hint": 'Write it in hexadecimal, as "#8a1538"'}
    )
    asset_origins: tuple[WebOrigin, ...] = field(default=(), metadata=ORIGINS_HINT)
    notice: str | None = None
    example_queries: tuple[str, ...] = ()


def load_settings(folder: Path, environment: Mapping[str, str]) -> Settings:
    """The settings in the folder's file, overruled by those in the environment."""
    file = folder / FILE_NAME
    values = validate_settings(Settings, _read(file), source=str(file))
    for setting in fields(Settings):
        variable = f"GOALSEARCH_{setting.name.upper()}"
        if value := environment.get(variable):
            values |= validate_settings(Settings, {setting.name: value}, source=variable)
    return Settings(**values)


def _read(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except tomllib.TOMLDecodeError as error:
        example = 'Text goes in straight quotes: site_name = "Search"'
        raise InputError(f"{file} cannot be read as TOML: {error}. {example}") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{file} cannot be read as TOML: {error}.") from error
