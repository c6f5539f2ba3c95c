"""The reference pages list every setting and command, as it is today."""

import re
import tomllib
from pathlib import Path

import click

from goalsuggest.web.settings import HostSettings, WebSettings
from searchapp.cli import main
from searchapp.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"


def documented_defaults(page):
    rows = re.findall(r"^\| `(\w+)` \| (?:`(.+?)` )?\| ", page, re.MULTILINE)
    return {name: tomllib.loads(f"x = {value}")["x"] if value else None for name, value in rows}


def defaults(settings):
    def as_toml(value):
        return list(value) if isinstance(value, tuple) else None if value == "" else value

    return {name: as_toml(value) for name, value in vars(settings()).items()}


def commands(group=main, path="goalsearch"):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def test_every_setting_is_documented_with_its_default():
    assert documented_defaults((DOCS / "settings.md").read_text()) == defaults(Settings)


def test_every_setting_of_the_extension_is_documented_with_its_default():
    own = {k: v for k, v in defaults(HostSettings).items() if k not in defaults(WebSettings)}
    assert documented_defaults((DOCS / "plugin.md").read_text().partition("## Settings")[2]) == own


def test_every_command_is_documented():
    listed = re.findall(r"^\| `(goalsearch(?: [a-z]+)+)", (DOCS / "commands.md").read_text(), re.M)
    assert sorted(listed) == sorted(path for path, _ in commands())


def test_every_option_is_documented():
    manual = "".join(page.read_text() for page in DOCS.glob("*.md"))
    options = [p for _, c in commands() for p in c.params if isinstance(p, click.Option)]
    assert [option.opts[0] for option in options if option.opts[0] not in manual] == []
