"""Every template, stylesheet, script and translation."""

from pathlib import Path

TEMPLATES = Path(__file__).with_name("templates")
STATIC = Path(__file__).with_name("static")
TRANSLATIONS = Path(__file__).with_name("translations")
DEMO = Path(__file__).with_name("demo")
