"""The admin's password and sessions, and signing in and out. Searchers get no cookie.

Guesses are limited by address. A browser that has signed in before holds a device cookie, as OWASP
describes it, and is limited by that instead: so no stranger at the same address can lock it out.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import compare_digest, token_hex

from filelock import FileLock
from flask import Blueprint, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadSignature, Signer
from sqlalchemy import Connection, delete, select
from werkzeug import Response
from werkzeug.exceptions import ServiceUnavailable
from werkzeug.security import check_password_hash, generate_password_hash

from goalstore.schema import admin_guesses as guesses
from goalstore.schema import admin_sessions as sessions
from goalsuggest import GoalSuggest
from goalsuggest.log import Database
from goalsuggest.web import csrf
from goaltext import StorageError
from goaltext.units import DAY, HOUR
from searchapp.guards import too_many
from searchapp.installation import Installation
from searchapp.settings import PASSWORD_FILE

COOKIE, DEVICE_COOKIE = "goalsearch_admin", "goalsearch_device"
DEVICE_SECONDS = 365 * DAY
SESSION_SECONDS = 12 * HOUR
GUESSES, GUESS_SECONDS = 5, 300

_NOT_STORED = "The database cannot be written. `goalsearch status` says why."


@dataclass(frozen=True, repr=False)
class Password:
    stored: str
    hashed: bool

    def matches(self, typed: str) -> bool:
        if self.hashed:
            return check_password_hash(self.stored, typed)
        return compare_digest(typed.encode(), self.stored.encode())


def admin_password(installation: Installation) -> Password:
    """The operator's own, or one that is made and printed at the first start."""
    if chosen := installation.settings.admin_password:
        return Password(chosen, hashed=False)
    installation.make_folder()
    file = installation.folder / PASSWORD_FILE
    with FileLock(file.with_suffix(".lock")):  # of several workers, one makes it
        if not file.exists() or not file.read_text():
            _make_password(file)
        return Password(file.read_text().strip(), hashed=True)


def _make_password(file: Path) -> None:
    password = "-".join(token_hex(3) for _ in range(4))
    print(f"Admin password: {password}")
    print(f"  It is shown only now. For a new one, delete {file}", flush=True)
    file.touch(mode=0o600)
    file.write_text(generate_password_hash(password))


class SessionStore:
    """Sessions and recent wrong passwords, in a database, where every worker sees them."""

    def __init__(self, database: Database, clock: Callable[[], float]) -> None:
        self._database, self._clock = database, clock

    def count_guess(self, client: str) -> float:
        """Count a password before it is checked. Returns the seconds to wait, or 0 to go on."""
        now = self._clock()
        first = self._database.insert(guesses).values(
            client=client, made=1, expires=now + GUESS_SECONDS
        )
        with self._writing() as connection:
            row = connection.execute(select(guesses).filter_by(client=client)).first()
            if row and row.made >= GUESSES:
                return float(row.expires - now)
            connection.execute(
                first.on_conflict_do_update(
                    index_elements=[guesses.c.client], set_={"made": guesses.c.made + 1}
                )
            )
        return 0

    def begin(self, client: str) -> str:
        """A new session for a client that gave the right password."""
        session, expires = token_hex(16), self._clock() + SESSION_SECONDS
        with self._writing() as connection:
            connection.execute(delete(guesses).filter_by(client=client))
            connection.execute(sessions.insert().values(id=session, expires=expires))
        return session

    def is_open(self, session: str) -> bool:
        with self._database.reading() as connection:
            expires = connection.scalar(select(sessions.c.expires).filter_by(id=session))
        return expires is not None and self._clock() < expires

    def end(self, session: str) -> None:
        with self._writing() as connection:
            connection.execute(delete(sessions).filter_by(id=session))

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with self._database.writing("admin") as connection:
            for table in (sessions, guesses):
                connection.execute(delete(table).where(table.c.expires <= self._clock()))
            yield connection


class Login:
    def __init__(self, installation: Installation) -> None:
        suggester = installation.suggester
        self._password = admin_password(installation)
        self._keys = suggester.keys
        # While the database fails, sessions go in a local file, so that the console still opens.
        standby = Database(f"sqlite:///{installation.folder / 'standby-sessions.db'}")
        self._stores = {
            "shared": SessionStore(suggester.database, suggester.clock),
            "standby": SessionStore(standby, suggester.clock),
        }

    def blueprint(self, plugin: GoalSuggest) -> Blueprint:
        blueprint = Blueprint("login", __name__, url_prefix="/admin")

        @blueprint.route("/login", methods=["GET", "POST"])
        def sign_in() -> ResponseReturnValue:
            if request.method != "POST":
                return _to_console() if self.is_admin() else _form()
            csrf.check()
            for store_name in self._stores:
                with suppress(StorageError):
                    return self._check_password(store_name, plugin.client())
            raise ServiceUnavailable(f"You cannot be signed in. {_NOT_STORED}")

        @blueprint.post("/logout")
        def sign_out() -> ResponseReturnValue:
            csrf.check()
            try:
                self._end_session()
            except StorageError as error:
                raise ServiceUnavailable(f"You are still signed in. {_NOT_STORED}") from error
            return _with_session(redirect(url_for("home"), 303), "", seconds=0)

        return blueprint

    def is_admin(self) -> bool:
        if COOKIE not in request.environ.get("HTTP_COOKIE", ""):
            return False  # without parsing cookies, as this runs for every search
        if "is_admin" not in g:
            g.is_admin = False
            store, session = self._session()
            with suppress(StorageError):  # a session that cannot be checked may have ended
                g.is_admin = store is not None and store.is_open(session)
        return bool(g.is_admin)

    def _check_password(self, store_name: str, address: int) -> ResponseReturnValue:
        store = self._stores[store_name]
        device = _read_cookie(DEVICE_COOKIE, self._device_signer())
        client = device or str(address)
        if wait := store.count_guess(client):
            raise too_many("Too many wrong passwords.", wait)
        if not self._password.matches(request.form.get("password", "")):
            return _form(wrong=True), 401
        with suppress(StorageError):
            self._end_session()  # the one whose cookie is about to be replaced
        session = self._session_signer().sign(f"{store_name}.{store.begin(client)}").decode()
        response = _with_session(_to_console(), session, SESSION_SECONDS)
        signed = self._device_signer().sign(device or token_hex(16)).decode()
        csrf.set_cookie(response, DEVICE_COOKIE, signed, DEVICE_SECONDS, url_for("login.sign_in"))
        return response

    def _session(self) -> tuple[SessionStore | None, str]:
        store_name, _, session = _read_cookie(COOKIE, self._session_signer()).partition(".")
        return self._stores.get(store_name), session

    def _end_session(self) -> None:
        store, session = self._session()
        if store:
            store.end(session)

    def _session_signer(self) -> Signer:
        # The password is the salt, so that changing it signs everyone out.
        return Signer(self._keys.signing, self._password.stored, key_derivation="hmac")

    def _device_signer(self) -> Signer:
        return Signer(self._keys.signing, DEVICE_COOKIE, key_derivation="hmac")


def _form(wrong: bool = False) -> str:
    return render_template("goalsearch/login.html", csrf_field=csrf.field, wrong=wrong)


def _to_console() -> Response:
    """A redirect to the page in `next`, if that is one of the console's."""
    console, asked = url_for("goalsuggest_console.overview"), request.args.get("next", "")
    inside = re.fullmatch(rf"{re.escape(console)}[\w/.-]*(\?[^\x00-\x1f]*)?", asked)
    return redirect(asked if inside and ".." not in asked else console, 303)


def _read_cookie(name: str, signer: Signer) -> str:
    try:
        return signer.unsign(request.cookies.get(name, "")).decode()
    except BadSignature:
        return ""


def _with_session(response: Response, value: str, seconds: int) -> Response:
    # The cookie covers the search pages too, which keeps the admin's searches out of the log.
    csrf.set_cookie(response, COOKIE, value, seconds)
    return response
