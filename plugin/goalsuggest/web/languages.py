"""The searcher's language: choosing it, and its words, numbers and dates.

Flask-Babel names the request's locale. Its own gettext needs compiled catalogs, and looks the
locale up again for each string, so we read the .po files and bind one catalog for a whole page.
"""

import datetime
import re
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

from babel import Locale, UnknownLocaleError, negotiate_locale
from babel.dates import format_date
from babel.messages.mofile import write_mo
from babel.messages.pofile import PoFileError, read_po
from babel.numbers import get_group_symbol
from flask import current_app, request
from flask_babel import get_locale
from markupsafe import Markup
from werkzeug.datastructures import LanguageAccept
from werkzeug.http import parse_accept_header

import goaltheme
from goaltext import InputError

__all__ = ["Language", "Languages"]

CATALOG = "LC_MESSAGES/goalsearch.po"
_PLACEHOLDER = re.compile(r"%\((\w+)\)s")


class Language:
    """Translations are HTML, and the values that fill them are escaped."""

    def __init__(self, locale: Locale, catalogs: Sequence[bytes]) -> None:
        self.locale, self.tag = locale, str(locale).replace("_", "-")
        self._translations = NullTranslations()
        for catalog in catalogs:
            self._translations.add_fallback(GNUTranslations(BytesIO(catalog)))
        self._html = cache(lambda message: Markup(self._translations.gettext(message)))
        self.date = lru_cache(maxsize=4096)(self._date)
        self.number = lru_cache(maxsize=4096)(self._number)
        self.name_of = lru_cache(maxsize=256)(self._name_of)

    def gettext(self, message: str, **values: object) -> Markup:
        html = self._html(message)
        return html % values if "%" in html else html

    def ngettext(self, singular: str, plural: str, count: int, **values: object) -> Markup:
        html = Markup(self._translations.ngettext(singular, plural, count))
        return html % (values | {"num": self.number(count)})

    def _number(self, count: int) -> str:
        return f"{count:,}".replace(",", self._thousands_separator)

    def _name_of(self, code: str) -> str:
        """What this language calls another."""
        name: str = self.locale.languages.get(code, code)
        return name[:1].upper() + name[1:]

    @cached_property
    def direction(self) -> str:
        return self.locale.text_direction

    @cached_property
    def _thousands_separator(self) -> str:
        return get_group_symbol(self.locale)

    def _date(self, day: datetime.date) -> str:
        return format_date(day, locale=self.locale)


class Languages:
    """Our translations, and those in `folder`, which add to them and overrule them."""

    def __init__(self, folder: Path, setting: str | None) -> None:
        catalogs: dict[Locale, list[bytes]] = {Locale("en"): []}
        for place in (folder, goaltheme.TRANSLATIONS):
            for file in place.glob(f"*/{CATALOG}"):
                locale, catalog = _compile(file, file.read_bytes())
                catalogs.setdefault(locale, []).append(catalog)
        self._all = {str(code).lower(): Language(code, found) for code, found in catalogs.items()}
        self._fixed = self._best([setting]) if setting else None
        if setting and not self._fixed:
            raise InputError(
                f"interface_language: there is no translation for {setting!r}. Choose one of "
                f"{', '.join(sorted(self._all))}, or write {folder / setting / CATALOG}."
            )
        self._choose = lru_cache(maxsize=1024)(self._negotiate)

    def current(self) -> Language:
        """That of the app's Flask-Babel, if it has one. The setting overrules both."""
        if "babel" in current_app.extensions:
            return self._choose(str(get_locale()))
        return self.of_browser()

    def of_browser(self) -> Language:
        return self._choose(request.environ.get("HTTP_ACCEPT_LANGUAGE", ""))

    def _negotiate(self, accepted: str) -> Language:
        wanted = [tag for tag, quality in parse_accept_header(accepted, LanguageAccept) if quality]
        return self._fixed or self._best(wanted) or self._all["en"]

    def _best(self, tags: Sequence[str]) -> Language | None:
        found = negotiate_locale([tag.replace("-", "_") for tag in tags], self._all)
        return self._all[found.lower()] if found else None


@cache
def _compile(file: Path, source: bytes) -> tuple[Locale, bytes]:
    """A .po file's locale, and its translations as gettext reads them."""
    try:
        locale = Locale.parse(file.parents[1].name)
        catalog = read_po(BytesIO(source), abort_invalid=True)
    except (PoFileError, UnknownLocaleError, ValueError) as error:
        raise InputError(f"{file} cannot be read as a translation: {error}.") from error
    catalog.locale = locale  # for its plural forms, unless the file gives them
    for message in catalog:
        values = dict.fromkeys(_PLACEHOLDER.findall(str(message.id)), "")
        forms = message.string if isinstance(message.string, tuple | list) else [message.string]
        try:
            for text in forms if message.id else ():
                Markup(text) % values
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"{file}, line {message.lineno}: a translation may use only its original's "
                "placeholders. Write a per cent sign as %%."
            ) from error
    compiled = BytesIO()
    write_mo(compiled, catalog)
    return locale, compiled.getvalue()
