"""The admin's password: the operator's own, or one that is made at the first start."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from werkzeug.security import check_password_hash, generate_password_hash

from searchapp.installation import Installation

FILE_NAME = "admin-password.hash"


@dataclass(frozen=True, repr=False)
class Password:
    stored: str
    hashed: bool

    def matches(self, typed: str) -> bool:
        if self.hashed:
            return check_password_hash(self.stored, typed)
        return secrets.compare_digest(typed.encode(), self.stored.encode())


def admin_password(installation: Installation) -> Password:
    if chosen := installation.settings.admin_password:
        return Password(chosen, hashed=False)
    installation.make_folder()
    file = installation.folder / FILE_NAME
    with FileLock(file.with_suffix(".lock")):  # of several workers, one makes it
        if not file.exists() or not file.read_text():
            _make(file)
        return Password(file.read_text().strip(), hashed=True)


def _make(file: Path) -> None:
    password = "-".join(secrets.token_hex(3) for _ in range(4))
    print(f"Admin password: {password}")
    print(f"  It is shown only now. For a new one, delete {file}", flush=True)
    file.touch(mode=0o600)
    file.write_text(generate_password_hash(password))
