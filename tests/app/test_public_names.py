"""`lint-imports` holds the app to the plugin's public modules, and this to their public names."""

import ast
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import searchapp


def imports_from_the_plugin():
    for file in Path(searchapp.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("goalsuggest"):
                yield from ((import_module(node.module), alias.name) for alias in node.names)


def is_public(module, name):
    is_submodule = hasattr(module, "__path__") and find_spec(f"{module.__name__}.{name}")
    return is_submodule or name in getattr(module, "__all__", ())


def test_the_app_imports_only_names_that_the_plugin_exports():
    used = set(imports_from_the_plugin())
    assert used
    assert {
        f"{module.__name__}.{name}" for module, name in used if not is_public(module, name)
    } == set()
